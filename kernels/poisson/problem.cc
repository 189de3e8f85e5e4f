#include "kernels/poisson/problem.h"

#include <algorithm>

#include "kernels/core/digest.h"
#include "kernels/core/fail.h"
#include "kernels/field/faces.h"

namespace sim::poisson {
namespace {

constexpr double kMostCoefficient = 1e40;
constexpr double kMostRightSide = 1e100;
constexpr double kRoundingShare = 1e-12;

bool is_constant(const InputField& input) { return constant_value(input, {}).has_value(); }

bool is_within(double size, double most) { return size == 0 || (size >= 1 / most && size <= most); }

}  // namespace

elliptic::Outline outline_of(const Problem& problem) {
  elliptic::Outline outline{.grid = problem.grid,
                            .uniform = problem.settings.method == elliptic::Method::kTransform ||
                                       (is_constant(problem.conductivity) && is_constant(problem.absorption))};
  for (const Wall& wall : problem.walls) outline.fixed.at(wall.side) = wall.fixed;
  return outline;
}

CutsAllowed cuts_allowed(const Problem& problem) { return cuts_allowed(outline_of(problem), problem.settings); }

Subdomain subdomain_of(const Problem& problem, Ranks* ranks) {
  return subdomain_of(outline_of(problem), problem.settings, problem.blocks, ranks);
}

void check_coefficient(const Problem& problem, const InputField& coefficient, const Summary& values) {
  if (values.min < 0) refuse("{}: no value may be negative, and the least is {:g}", coefficient.label, values.min);
  if (values.max == 0 && coefficient.name == problem.conductivity.name)
    refuse("{}: is 0 in every cell, so nothing conducts", coefficient.label);
  if (!is_within(values.max, kMostCoefficient)) {
    refuse("{}: the largest value, {:g}, is outside the limits of {:g} to {:g}; choose other units", coefficient.label,
           values.max, 1 / kMostCoefficient, kMostCoefficient);
  }
  if (problem.settings.method == elliptic::Method::kTransform && values.min != values.max) {
    refuse("{}: TRANSFORM needs it constant, but it goes from {:g} to {:g}; use MULTIGRID", coefficient.label,
           values.min, values.max);
  }
}

void check_constants(const Problem& problem) {
  for (const InputField* coefficient : {&problem.conductivity, &problem.absorption}) {
    const std::optional<double> value = constant_value(*coefficient, {});
    if (!value) continue;
    if (!std::isfinite(*value)) refuse_non_finite(*coefficient, problem.grid, 0, *value, Precision::kFloat64);
    check_coefficient(problem, *coefficient, Summary::of(*value, 0));
  }
}

void check_size(const Summary& right_side) {
  if (right_side.finite() && is_within(right_side.largest_magnitude(), kMostRightSide)) return;
  refuse(
      "poisson: the source and the boundary terms reach {:g}, outside the limits of {:g} to {:g}; choose other units",
      right_side.largest_magnitude(), 1 / kMostRightSide, kMostRightSide);
}

int measured_axis(const Problem& problem) {
  if (problem.walls.size() != 2 || !problem.source.is_zero() || !problem.absorption.is_zero() ||
      !problem.velocity.empty()) {
    return -1;
  }
  const Wall& low = problem.walls[0];
  const Wall& high = problem.walls[1];
  const bool driven = low.fixed && high.fixed && is_constant(low.given) && is_constant(high.given) &&
                      constant_value(low.given, {}) != constant_value(high.given, {});
  return driven && low.side / 2 == high.side / 2 ? low.side / 2 : -1;
}

std::optional<std::string> warn_of_inaccuracy(const Conductivity& conductivity) {
  const auto& [value, by_flux] = conductivity;
  const double doubt = std::max(std::abs(by_flux[0] - value), std::abs(by_flux[1] - value));
  // Where nothing connects the ends, the dissipation vanishes far sooner than the fluxes do.
  if (doubt <= 1e-3 * value || value <= 1e-4 * doubt) return std::nullopt;
  return fmt::format(
      "the tolerance is too loose for this problem: the effective conductivity is at most {:.6g}, but the fluxes at "
      "the two ends give {:.6g} and {:.6g}; lower poisson.tolerance",
      value, by_flux[0], by_flux[1]);
}

bool is_worth_a_warning(const Problem& problem, double share) {
  // A divergence sums to zero by itself, even where it is all rounding.
  if (!problem.velocity.empty() && std::ranges::all_of(problem.walls, &Wall::fixed)) return false;
  return share > std::max(problem.settings.goal.tolerance, kRoundingShare);
}

std::string describe_incompatibility(double share, bool with_insulators) {
  return fmt::format(
      "incompatible source: {}, the source must balance the fluxes through the walls, so its mean there is left out, "
      "which is {:.3g} of the norm of the right-hand side",
      with_insulators ? "in insulators, and in each pocket that they cut off from the fixed values"
                      : "as no side has a value",
      share);
}

void check_inputs_of(const Problem& problem, Precision /*precision*/, const ArrayOpener& open_array) {
  const Grid& grid = problem.grid;
  for (const InputField* coefficient : {&problem.conductivity, &problem.absorption}) {
    if (!is_constant(*coefficient))
      check_coefficient(problem, *coefficient, scan_input(*coefficient, grid, open_array));
  }
  scan_input(problem.source, grid, open_array);
  for (int axis = 0; const InputField& component : problem.velocity) {
    scan_input(component, is_on_faces(component, grid) ? face_grid(grid, axis) : grid, open_array);
    ++axis;
  }
  for (const Wall& wall : problem.walls) scan_input(wall.given, side_grid(grid, wall.side), open_array);
}

std::int64_t memory_bytes_of(const Problem& problem, Precision /*precision*/) {
  const Subdomain domain = subdomain_of(problem, nullptr);
  elliptic::Outline outline = outline_of(problem);
  const Grid& grid = outline.grid = domain.grid();
  constexpr int kMessagesAHaloCell = 5;  // of the residual, the correction and the coarse levels, each way
  std::int64_t values =
      2 * grid.cell_count() + kMessagesAHaloCell * (domain.count() - domain.own().count());  // b and phi
  for (const InputField* coefficient : {&problem.conductivity, &problem.absorption})
    values += is_constant(*coefficient) ? 0 : grid.cell_count();
  for (int axis = 0; axis < std::ssize(problem.velocity); ++axis)
    values += 2 * grid.cell_count() + face_grid(grid, axis).cell_count();
  for (const Wall& wall : problem.walls) values += side_grid(grid, wall.side).cell_count();
  return values * std::int64_t{sizeof(double)} + elliptic::work_bytes(outline, problem.settings.method);
}

std::map<std::string, Shape> result_shapes_of(const Problem& problem) {
  std::map<std::string, Shape> shapes = {{"phi", problem.grid.shape()}};
  for (int axis = 0; axis < std::ssize(problem.velocity); ++axis) {
    const std::string name = {"uvw"[axis]};
    shapes[name] = problem.grid.shape();
    shapes[name + "_faces"] = face_grid(problem.grid, axis).shape();
  }
  return shapes;
}

void hash(const Problem& problem, Precision precision, Hasher& hasher) {
  hasher.add_word("poisson");
  hasher.add_word(precision_name(precision));
  hash(problem.grid, hasher);
  for (const InputField* input : {&problem.conductivity, &problem.absorption, &problem.source}) hash(*input, hasher);
  for (const InputField& component : problem.velocity) hash(component, hasher);
  for (const Wall& wall : problem.walls) hash(wall.given, hasher);  // its name has the side and the kind
  hash(problem.settings, hasher);
}

}  // namespace sim::poisson
