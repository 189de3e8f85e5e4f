#include "kernels/advection/problem.h"

#include <cmath>

#include "kernels/core/digest.h"
#include "kernels/core/fail.h"

namespace sim::advection {
namespace {

constexpr double kCourantLimit = 1 + kTypedRounding;

// Refuses a field that is not finite, and returns its largest magnitude outside the frame.
template <class Real>
double scan(const InputField& input, const Grid& grid, const ArrayOpener& open_array) {
  const Region moving = Region::moving_part_of(grid);
  Real largest = 0;
  for_each_run<Real>(*open_input(input, grid, open_array), [&](std::int64_t cell, std::span<const Real> run) {
    for (const Real value : run) {
      if (!std::isfinite(value)) refuse_non_finite(input, grid, cell, value, kPrecisionOf<Real>);
      if (std::abs(value) > largest && moving.contains(cell)) largest = std::abs(value);
      ++cell;
    }
  });
  return largest;
}

}  // namespace

Region Region::moving_part_of(const Grid& grid) {
  const int x_frame = grid.periodic[0] ? 0 : kReach;
  const int y_frame = grid.periodic[1] ? 0 : kReach;
  return {grid.cells[0], grid.cells[1], x_frame, grid.cells[0] - x_frame, y_frame, grid.cells[1] - y_frame};
}

Region Region::moving_part_of(const Subdomain& domain) {
  const auto frame = [&](int side) {
    const int axis = side / 2;
    if (domain.whole().periodic.at(axis)) return 0;
    const Cuboid& held = domain.held();
    return std::max(kReach - (side % 2 == 0 ? held.first.at(axis) : domain.whole().cells.at(axis) - held.end(axis)), 0);
  };
  const Extent& cells = domain.held().sides;
  return {cells[0], cells[1], frame(0), cells[0] - frame(1), frame(2), cells[1] - frame(3)};
}

Region Region::within(const Cuboid& part) const {
  const Cuboid both = Cuboid{{x_begin, y_begin, 0}, {width(), height(), 1}}.overlap(part);
  return {nx, ny, both.first[0], both.end(0), both.first[1], both.end(1)};
}

Subdomain subdomain_of(const Problem& problem, Ranks* ranks) {
  return {problem.grid, Partition(problem.grid, problem.blocks, cuts_allowed(problem)), kReach * kMostSteps, ranks};
}

void check_inputs_of(const Problem& problem, Precision precision, const ArrayOpener& open_array) {
  with_real(precision, [&]<class Real>(Real) {
    const double largest_u = scan<Real>(problem.u, problem.grid, open_array);
    check_courant(problem, largest_u, scan<Real>(problem.v, problem.grid, open_array));
    scan<Real>(problem.ink, problem.grid, open_array);
  });
}

std::int64_t memory_bytes_of(const Problem& problem, Precision precision) {
  const Subdomain domain = subdomain_of(problem, nullptr);
  const std::int64_t messages = 2 * (domain.count() - domain.own().count());
  return (4 * domain.count() + messages) * value_bytes(precision);  // u, v, and the ink before and after a pass
}

std::map<std::string, Shape> result_shapes_of(const Problem& problem) { return {{"ink", problem.grid.shape()}}; }

void hash(const Problem& problem, Precision /*precision*/, Hasher& hasher) {
  hasher.add_word("advection");
  hash(problem.grid, hasher);
  hash(problem.time, hasher);
  for (const InputField* input : {&problem.ink, &problem.u, &problem.v}) hash(*input, hasher);
}

void check_courant(const Problem& problem, double largest_u, double largest_v) {
  const auto& spacing = problem.grid.spacing;
  const bool along_x = largest_u / spacing[0] >= largest_v / spacing[1];
  const double speed = along_x ? largest_u : largest_v;
  const double cells_per_time = speed / spacing[along_x ? 0 : 1];
  const double courant = cells_per_time * problem.time.longest_step();
  if (courant <= kCourantLimit) return;
  refuse(
      "time.step: {:.7g} gives a Courant number of {:.7g}, above 1, where {} reaches {:g}; the largest valid step is "
      "{:g}",
      problem.time.step, courant, (along_x ? problem.u : problem.v).label, speed,
      round_step_down(1 / cells_per_time, 6, kTypedRounding / 2));
}

std::optional<std::string> warn_of_growth(const Summary& first, const Summary& now, std::int64_t step) {
  // At a sharp edge the scheme overshoots by up to a sixth of the range; a uniform field drifts by rounding.
  const double margin = std::max(0.5 * (first.max - first.min), 1e-3 * first.largest_magnitude());
  if (!now.finite() || (now.min >= first.min - margin && now.max <= first.max + margin)) return std::nullopt;
  return fmt::format("by step {} the ink spans [{:g}, {:g}], far outside its first range [{:g}, {:g}]; {}", step,
                     now.min, now.max, first.min, first.max, kRoughFlowAdvice);
}

}  // namespace sim::advection
