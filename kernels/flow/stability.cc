#include "kernels/flow/stability.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "kernels/core/fail.h"

namespace sim::flow {
namespace {

constexpr double kInflowGrowth = 2;  // an even inflow grows by half between walls, and more at a corner
constexpr double kTurningShare = 0.7;

// The eigenvalues of central differences fill an ellipse that touches zero, `damping` wide and 2 `turning` high.
bool is_stable(double damping, double turning) {
  constexpr int kAngles = 512;
  for (int index = 0; index <= kAngles; ++index) {
    const double angle = std::numbers::pi * index / kAngles;
    const std::complex<double> z(-damping * (1 - std::cos(angle)) / 2, turning * std::sin(angle));
    const std::complex<double> of_pressure = z * (0.5 + z / 6.0);  // which the first two stages take from the last step
    const std::complex<double> of_velocity = 1.0 + z * (1.0 + of_pressure);
    if (std::max(std::norm(of_velocity), std::norm(of_pressure)) > 1 + 1e-12) return false;
  }
  return true;
}

bool has_outflow(const Problem& problem, int axis) {
  const int low = 2 * axis;
  return problem.sides.at(low).condition == Condition::kOutflow ||
         problem.sides.at(low + 1).condition == Condition::kOutflow;
}

double expected_cells_per_time(const Problem& problem, const Speeds& initial, const WallSurvey& walls) {
  const Grid& grid = problem.grid;
  double sum = 0;
  double driving = 0;
  for (int axis = 0; axis < 2; ++axis) {
    const int other = 1 - axis;
    const double round_a_bend =
        has_outflow(problem, axis) ? walls.through.at(other) * grid.length(axis) / grid.length(other) : 0;
    const double driven =
        std::max(kInflowGrowth * std::max(walls.through.at(axis), round_a_bend), walls.along.at(axis));
    sum += std::max(initial.at(axis), driven) / grid.spacing.at(axis);
    driving = std::max({driving, walls.through.at(axis), walls.along.at(axis)});
  }
  if (grid.periodic[0] || grid.periodic[1]) return sum;
  // Corners turn some of the flow to the other axis, where cells may be thinner.
  return std::max(sum, kTurningShare * driving / std::min(grid.spacing[0], grid.spacing[1]));
}

}  // namespace

double largest_stable_step(const Problem& problem, double cells_per_time) {
  double damping = 0;
  for (int axis = 0; axis < 2; ++axis) {
    const double viscous = 4 * problem.viscosity / std::pow(problem.grid.spacing.at(axis), 2);
    // An outflow's differences are one-sided, so they damp where the others turn.
    damping += has_outflow(problem, axis) ? std::max(viscous, cells_per_time) : viscous;
  }
  const double fastest = std::max(damping, cells_per_time);
  if (!std::isnormal(fastest)) return std::isfinite(fastest) ? HUGE_VAL : 0;
  double stable = 0;
  double unstable = 3 / fastest;
  for (int halving = 0; halving < 24; ++halving) {
    const double step = (stable + unstable) / 2;
    (is_stable(step * damping, step * cells_per_time) ? stable : unstable) = step;
  }
  return round_step_down(stable, 3, /*slack=*/0);
}

void check_step(const Problem& problem, const Speeds& initial, const WallSurvey& walls) {
  const double largest = largest_stable_step(problem, expected_cells_per_time(problem, initial, walls));
  if (problem.time.longest_step() <= largest) return;
  const auto speed = [&](int axis) {
    return std::max({initial.at(axis), walls.through.at(axis), walls.along.at(axis)});
  };
  refuse(
      "time.step: {} is too large to be stable on this grid, with a viscosity of {:g} and speeds up to |u| = {:.4g} "
      "and |v| = {:.4g}; the largest valid step is {}",
      problem.time.step, problem.viscosity, speed(0), speed(1), largest);
}

std::optional<std::string> warn_of_speed(const Problem& problem, double cells_per_time, Instant now) {
  if (!std::isfinite(cells_per_time)) return std::nullopt;
  const double largest = largest_stable_step(problem, cells_per_time);
  if (problem.time.longest_step() <= largest) return std::nullopt;
  return fmt::format(
      "by t = {:g} the flow is so fast that time.step {} may be unstable; the largest valid step is then {}", now.time,
      problem.time.step, largest);
}

}  // namespace sim::flow
