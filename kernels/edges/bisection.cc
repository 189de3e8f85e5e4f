#include <algorithm>
#include <cmath>
#include <tuple>

#include "kernels/edges/partition.h"

namespace sim::edges {
namespace {

struct Located {
  std::array<double, 3> position;
  int node;
};

int widest_axis(std::span<const Located> nodes) {
  std::array<double, 3> widths{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] = std::ranges::minmax(nodes, {}, [axis](const Located& one) { return one.position[axis]; });
    widths[axis] = high.position[axis] - low.position[axis];
  }
  return static_cast<int>(std::ranges::max_element(widths) - widths.begin());
}

class Bisection {
 public:
  Bisection(std::span<const std::array<double, 3>> positions, int parts) : parts_(parts), part_of_(positions.size()) {
    nodes_.reserve(positions.size());
    for (const auto& position : positions) nodes_.push_back({position, static_cast<int>(nodes_.size())});
  }

  [[nodiscard]] std::vector<int> run() && {
#pragma omp parallel if (nodes_.size() > kFewNodes)
#pragma omp single
    cut(0, parts_);
    return std::move(part_of_);
  }

 private:
  static constexpr std::size_t kFewNodes = 1 << 13;

  [[nodiscard]] std::int64_t start_of(int part) const { return std::ssize(nodes_) * part / parts_; }

  void cut(int first, int end) {
    const std::span<Located> own = std::span(nodes_).subspan(start_of(first), start_of(end) - start_of(first));
    if (end - first == 1) {
      for (const Located& one : own) part_of_[one.node] = first;
      return;
    }
    const int middle = first + (end - first) / 2;
    // Ties go by the other coordinates, so that a plane of a lattice is cut in one piece.
    std::ranges::nth_element(
        own, own.begin() + (start_of(middle) - start_of(first)), {},
        [axis = widest_axis(own)](const Located& one) { return std::tie(one.position[axis], one.position, one.node); });
#pragma omp task if (own.size() > kFewNodes)
    cut(first, middle);
    cut(middle, end);
  }

  int parts_;
  std::vector<Located> nodes_;
  std::vector<int> part_of_;
};

}  // namespace

std::vector<int> partition_by_coordinate(std::span<const std::array<double, 3>> positions, int parts) {
  return Bisection(positions, parts).run();
}

}  // namespace sim::edges
