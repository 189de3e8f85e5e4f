#include "proto/spec/linear_solve.h"

#include <algorithm>

#include "kernels/core/fail.h"
#include "kernels/elliptic/medium.h"
#include "proto/spec/in_range.h"

namespace sim::spec {
namespace {

constexpr int kMaxIterations = 1'000'000;
constexpr double kMostSpacing = 1e30;

// In the order of elliptic::Method.
constexpr std::array kMethods = {v1::Poisson::MULTIGRID, v1::Poisson::ADDITIVE_CORRECTION,
                                 v1::Poisson::INTERPOLATED_STENCIL, v1::Poisson::TRANSFORM};

}  // namespace

void expect_numbered(std::int64_t cells) {
  if (cells > elliptic::kMaxCells)
    refuse("grid.cells: {} cells are more than the limit of {} on one rank", cells, elliptic::kMaxCells);
}

void expect_solvable(const Grid& grid) {
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    if (const double spacing = grid.spacing.at(axis); spacing < 1 / kMostSpacing || spacing > kMostSpacing) {
      refuse("grid: a spacing of {:g} is outside the limits of {:g} to {:g}; choose other units", spacing,
             1 / kMostSpacing, kMostSpacing);
    }
  }
}

krylov::Goal read_goal(std::optional<double> tolerance, std::optional<int> max_iterations, const std::string& prefix) {
  krylov::Goal goal;
  goal.tolerance = tolerance.value_or(goal.tolerance);
  if (goal.tolerance <= 0 || goal.tolerance >= 1)
    refuse("{}tolerance: must be above 0 and below 1, not {}", prefix, goal.tolerance);
  if (max_iterations) goal.max_iterations = in_range(prefix + "max_iterations", *max_iterations, 1, kMaxIterations);
  return goal;
}

elliptic::Method read_method(v1::Poisson::Method method, elliptic::Method fallback) {
  if (method == v1::Poisson::METHOD_UNSPECIFIED) return fallback;
  return static_cast<elliptic::Method>(std::ranges::find(kMethods, method) - kMethods.begin());
}

v1::Poisson::Method to_message(elliptic::Method method) { return kMethods.at(static_cast<std::size_t>(method)); }

}  // namespace sim::spec
