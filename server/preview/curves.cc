#include "server/preview/curves.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

namespace sim {
namespace {

// Takes a curve's points in order, and keeps its ends and the extremes of each run, so that no spike is lost.
class Thinning {
 public:
  explicit Thinning(std::int64_t count) : count_(count) {}

  void add(std::int64_t index, double x, double y) {
    if (!std::isfinite(y)) return;
    const Point point{index, x, y};
    if (index == 0 || index == count_ - 1 || count_ <= 2 * kRuns) keep(point);
    const std::int64_t run = index * kRuns / count_;
    if (run != run_) {
      end_run();
      run_ = run;
      lowest_ = highest_ = point;
    }
    if (y < lowest_.y) lowest_ = point;
    if (y > highest_.y) highest_ = point;
  }

  [[nodiscard]] v1::Preview::Curve finish() {
    end_run();
    v1::Preview::Curve curve;
    for (const auto& [index, point] : kept_) {
      curve.add_x(point.x);
      curve.add_y(point.y);
    }
    return curve;
  }

 private:
  static constexpr std::int64_t kRuns = 512;

  struct Point {
    std::int64_t index;
    double x;
    double y;
  };

  void keep(const Point& point) { kept_.emplace(point.index, point); }

  void end_run() {
    if (run_ < 0) return;
    keep(lowest_);
    keep(highest_);
  }

  std::int64_t count_;
  std::int64_t run_ = -1;
  Point lowest_{};
  Point highest_{};
  std::map<std::int64_t, Point> kept_;
};

}  // namespace

Curves plot_series(std::span<const std::string> columns, ArraySource& rows, bool against_time) {
  constexpr std::size_t kFirstOwn = 2;  // after the step and the time
  const std::size_t along = against_time ? 1 : 0;
  std::vector<Thinning> thinned(columns.size(), Thinning(rows.info().shape.at(0)));
  std::int64_t row = 0;
  std::size_t column = 0;
  double x = 0;
  for_each_run<double>(rows, [&](std::int64_t /*first*/, std::span<const double> values) {
    for (const double value : values) {
      if (column == along) x = value;
      if (column >= kFirstOwn) thinned[column].add(row, x, value);
      if (++column < columns.size()) continue;
      column = 0;
      ++row;
    }
  });
  Curves curves;
  for (std::size_t own = kFirstOwn; own < columns.size(); ++own) {
    v1::Preview::Curve& curve = *curves.Add() = thinned[own].finish();
    curve.set_x_name(columns[along]);
    curve.set_y_name(columns[own]);
  }
  return curves;
}

v1::Preview::Curve plot_values(ArraySource& values, double first, double spacing) {
  Thinning thinned(values.info().count());
  for_each_run<double>(values, [&](std::int64_t index, std::span<const double> run) {
    for (const double value : run) {
      thinned.add(index, first + static_cast<double>(index) * spacing, value);
      ++index;
    }
  });
  return thinned.finish();
}

}  // namespace sim
