#include "proto/spec/poisson.h"

#include "kernels/core/fail.h"
#include "proto/spec/boundaries.h"
#include "proto/spec/linear_solve.h"
#include "proto/spec/output.h"
#include "proto/spec/resources.h"
#include "proto/spec/sections.h"

namespace sim::spec {
namespace {

using elliptic::Method;

std::vector<poisson::Wall> read_walls(const v1::Poisson& given, const Grid& grid, const InputReader& inputs) {
  std::vector<poisson::Wall> walls;
  for (const auto& [side, boundary] : read_boundaries(given.boundary(), grid, "poisson.boundary")) {
    const bool fixed = boundary->has_value();
    const std::string path = fmt::format("poisson.boundary.{}.{}", kSideNames.at(side), fixed ? "value" : "flux");
    InputField input = inputs.on_side(side).steady(fixed ? boundary->value() : boundary->flux(), path);
    if (fixed || !input.is_zero()) walls.push_back({side, fixed, std::move(input)});
  }
  std::ranges::sort(walls, {}, &poisson::Wall::side);
  return walls;
}

std::vector<InputField> read_velocity(const v1::Poisson& given, const Grid& grid, const InputReader& inputs) {
  if (!given.has_divergence_of()) return {};
  const v1::Poisson::Velocity& velocity = given.divergence_of();
  if (given.has_source()) refuse("poisson: give only one of source and divergence_of");
  if (velocity.has_w() && grid.dimensions == 2) refuse("poisson.divergence_of.w: the grid has no z axis");
  const std::array components = {or_constant(velocity.has_u(), velocity.u(), 0),
                                 or_constant(velocity.has_v(), velocity.v(), 0),
                                 or_constant(velocity.has_w(), velocity.w(), 0)};
  std::vector<InputField> fields(grid.dimensions);
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    fields[axis] =
        inputs.or_on_faces(axis).steady(components.at(axis), fmt::format("poisson.divergence_of.{}", "uvw"[axis]));
  }
  return fields;
}

// Options of other methods are ignored, so that one file can be run with each.
elliptic::Settings read_settings(const v1::Poisson& given, const elliptic::Outline& outline, bool on_ranks) {
  elliptic::Settings settings{
      .method = read_method(given.method(), given.cycle() != v1::Poisson::CYCLE_UNSPECIFIED || on_ranks
                                                ? Method::kMultigrid
                                                : elliptic::fastest_method(outline, elliptic::Use::kOnce)),
      .goal = read_goal(if_given(given.has_tolerance(), given.tolerance()),
                        if_given(given.has_max_iterations(), given.max_iterations()), "poisson.")};
  if (given.has_tile() && given.tile() != 8 && given.tile() != 16 && given.tile() != 32)
    refuse("poisson.tile: must be 8, 16 or 32, not {}", given.tile());
  if (settings.method == Method::kMultigrid) settings.full_multigrid = given.cycle() != v1::Poisson::V;
  if (settings.method != Method::kInterpolatedStencil) return settings;
  if (outline.grid.dimensions != 2) refuse("poisson.method: INTERPOLATED_STENCIL is for 2D grids; use MULTIGRID");
  settings.tile = given.has_tile() ? given.tile() : elliptic::usual_tile(outline.grid);
  settings.coarse_on_host = given.coarse_on_cpu();
  return settings;
}

}  // namespace

Spec interpret_poisson(const v1::Problem& problem) {
  const Grid grid = read_grid(problem.grid());
  if (grid.dimensions < 2) refuse("grid.cells: poisson needs 2 or 3 axes; for a line, use [{}, 1]", grid.cells[0]);
  if (!wants_ranks(problem)) expect_numbered(grid.cell_count());
  expect_solvable(grid);
  if (problem.has_time()) refuse("time: a poisson problem is steady, so leave it out");
  const InputReader inputs(problem, grid);
  const v1::Poisson& given = problem.poisson();
  poisson::Problem model{
      .grid = grid,
      .conductivity =
          inputs.steady(or_constant(given.has_coefficient(), given.coefficient(), 1), "poisson.coefficient"),
      .absorption = inputs.steady(or_constant(given.has_absorption(), given.absorption(), 0), "poisson.absorption"),
      .source = inputs.steady(or_constant(given.has_source(), given.source(), 0), "poisson.source"),
      .velocity = read_velocity(given, grid, inputs),
      .walls = read_walls(given, grid, inputs)};
  if (!model.velocity.empty() && !model.absorption.is_zero())
    refuse("poisson.absorption: must be 0 with divergence_of, or the result would not be divergence-free");
  model.settings = read_settings(given, outline_of(model), wants_ranks(problem));
  poisson::check_constants(model);
  OutputPlan output = read_steady_output(problem.output(), model.settings.goal.max_iterations);
  return {std::move(model), read_precision(problem.precision(), Precision::kFloat64), std::move(output)};
}

}  // namespace sim::spec
