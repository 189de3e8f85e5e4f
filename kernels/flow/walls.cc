#include "kernels/flow/walls.h"

#include <algorithm>
#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/field/faces.h"

namespace sim::flow {
namespace {

constexpr std::int64_t kMostMoments = 1000;
// Of the flow in and out. Sampling two different profiles leaves a little.
constexpr double kMostImbalance = 0.01;
constexpr double kQuietImbalance = 1e-6;

}  // namespace

Walls::Walls(const Problem& problem, const ArrayOpener& open_array)
    : problem_(problem), stride_(std::ranges::max(problem.grid.cells)), table_(std::size_t{8} * stride_) {
  for (int side = 0; side < 4; ++side) {
    for (int component = 0; component < 2; ++component) {
      const InputField& input = problem.sides.at(side).velocity.at(component);
      changing_ |= uses_time(input);
      read_values(*open_input(at_start(input), side_grid(problem.grid, side), open_array), 0,
                  values_of(side, component));
      check_finite(side, component, 0);
    }
  }
}

std::span<double> Walls::values_of(int side, int component) {
  return std::span(table_).subspan((std::size_t{2} * side + component) * stride_, problem_.grid.cells.at(1 - side / 2));
}

void Walls::check_finite(int side, int component, double time) {
  const std::span<double> values = values_of(side, component);
  const auto wrong = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  if (wrong == values.end()) return;
  InputField input = problem_.sides.at(side).velocity.at(component);
  if (uses_time(input)) input.label += fmt::format(" at t = {:g}", time);
  refuse_non_finite(input, side_grid(problem_.grid, side), wrong - values.begin(), *wrong, Precision::kFloat64);
}

const std::vector<double>& Walls::at(Instant now) {
  for (int side = 0; side < 4; ++side) {
    for (int component = 0; component < 2; ++component) {
      const InputField& input = problem_.sides.at(side).velocity.at(component);
      if (!uses_time(input)) continue;
      formula::evaluate(program_at(input, now), side_grid(problem_.grid, side), 0, values_of(side, component));
      check_finite(side, component, now.time);
    }
  }
  return table_;
}

WallSurvey Walls::survey() {
  WallSurvey survey;
  const std::int64_t moments = changing_ ? std::min(problem_.time.count, kMostMoments) : 0;
  for (std::int64_t moment = 0; moment <= moments; ++moment) {
    // Unevenly, so as not to keep time with a wall that oscillates.
    const double share = static_cast<double>(moment) / static_cast<double>(std::max<std::int64_t>(moments, 1));
    const double time = problem_.time.end * share * (1 + share) / 2;
    at({moment, time});
    for (int side = 0; side < 4; ++side) {
      for (int component = 0; component < 2; ++component) {
        double& speed = (component == side / 2 ? survey.through : survey.along).at(component);
        for (const double value : values_of(side, component)) speed = std::max(speed, std::abs(value));
      }
    }
    if (std::ranges::count(problem_.sides, Condition::kOutflow, &Side::condition) == 0) check_balance(time, survey);
  }
  return survey;
}

void Walls::check_balance(double time, WallSurvey& survey) {
  double in = 0;
  double out = 0;
  double scale = 0;  // of the flow, had it passed at the sides' speed; below rounding of that, nothing passes
  for (int side = 0; side < 4; ++side) {
    const double width = problem_.grid.spacing.at(1 - side / 2);
    for (const double value : values_of(side, side / 2))
      ((value > 0) == (side % 2 == 0) ? in : out) += std::abs(value) * width;
    scale += std::max(std::ranges::max(survey.along), std::ranges::max(survey.through)) * width;
  }
  const double imbalance = std::abs(in - out);
  if (imbalance <= std::max(kQuietImbalance * std::max(in, out), 1e-12 * scale)) return;
  const std::string fact = fmt::format("incompressible_flow.boundary: the sides let in {:.6g} and let out {:.6g}{}", in,
                                       out, changing_ ? fmt::format(" at t = {:g}", time) : "");
  if (imbalance > kMostImbalance * std::max(in, out))
    refuse("{}, but the fluid is incompressible; make them equal, or give a side outflow: true", fact);
  if (!survey.warning) survey.warning = fact + "; the difference is spread over the grid, and shows in max_divergence";
}

}  // namespace sim::flow
