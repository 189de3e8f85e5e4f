#include "proto/spec/flow.h"

#include "kernels/core/fail.h"
#include "proto/spec/boundaries.h"
#include "proto/spec/linear_solve.h"
#include "proto/spec/output.h"
#include "proto/spec/sections.h"

namespace sim::spec {
namespace {

using Given = v1::IncompressibleFlow;

constexpr const char* kBoundary = "incompressible_flow.boundary";

// Returns `read(component, path, axis)` for the u and the v of a message.
template <class Message, class Read>
flow::Vector read_vector(const Message& given, const std::string& path, const Read& read) {
  return {read(or_constant(given.has_u(), given.u(), 0), path + ".u", 0),
          read(or_constant(given.has_v(), given.v(), 0), path + ".v", 1)};
}

flow::Side read_side(const Given::Boundary& given, int side, const InputReader& inputs) {
  const std::string path = fmt::format("{}.{}", kBoundary, kSideNames.at(side));
  if (std::ranges::count(std::array{given.has_u() || given.has_v(), given.outflow(), given.slip()}, true) > 1)
    refuse("{}: give only one of a velocity, outflow and slip", path);
  flow::Side result{flow::Condition::kVelocity,
                    read_vector(given, path, [&](const v1::InputField& field, const std::string& name, int /*axis*/) {
                      return inputs.on_side(side).timed(field, name);
                    })};
  if (given.outflow()) result.condition = flow::Condition::kOutflow;
  if (given.slip()) result.condition = flow::Condition::kSlip;
  return result;
}

std::array<flow::Side, 4> read_sides(const Given& given, const Grid& grid, const InputReader& inputs) {
  std::array<flow::Side, 4> sides;
  for (int side = 0; side < 4; ++side) {
    sides.at(side) = read_side({}, side, inputs);
    if (grid.periodic.at(side / 2)) sides.at(side).condition = flow::Condition::kPeriodic;
  }
  SideReader names(grid, kBoundary);
  for (const Given::Boundary& boundary : given.boundary()) {
    if (boundary.on().empty()) refuse(R"({}: give sides, such as {{ on: "y_high" u {{ constant: 1 }} }})", kBoundary);
    for (const std::string& name : boundary.on()) {
      const int side = names.read(name);
      sides.at(side) = read_side(boundary, side, inputs);
    }
  }
  return sides;
}

elliptic::Settings read_pressure(const Given& given, const elliptic::Outline& outline) {
  const elliptic::Method method =
      read_method(given.pressure_method(), elliptic::fastest_method(outline, elliptic::Use::kEveryStep));
  return {.method = method,
          .goal = read_goal(if_given(given.has_pressure_tolerance(), given.pressure_tolerance()),
                            if_given(given.has_pressure_max_iterations(), given.pressure_max_iterations()),
                            "incompressible_flow.pressure_"),
          .tile = method == elliptic::Method::kInterpolatedStencil ? elliptic::usual_tile(outline.grid) : 0};
}

}  // namespace

Spec interpret_flow(const v1::Problem& problem) {
  const Grid grid = read_grid(problem.grid());
  if (grid.dimensions != 2) refuse("grid.cells: incompressible_flow needs 2 axes, not {}", grid.dimensions);
  if (std::min(grid.cells[0], grid.cells[1]) < 2)
    refuse("grid.cells: incompressible_flow needs at least 2 x 2 cells, not {} x {}", grid.cells[0], grid.cells[1]);
  expect_numbered(grid.cell_count());
  expect_solvable(grid);
  const Given& given = problem.incompressible_flow();
  if (!given.has_viscosity()) refuse("incompressible_flow.viscosity: must be given, such as viscosity: 0.01");
  if (given.viscosity() < 0) refuse("incompressible_flow.viscosity: {} is negative", given.viscosity());
  const InputReader inputs(problem, grid);
  flow::Problem model{.grid = grid,
                      .time = read_fixed_steps(problem.time()),
                      .viscosity = given.viscosity(),
                      .initial = read_vector(given.initial(), "incompressible_flow.initial",
                                             [&](const v1::InputField& field, const std::string& path, int axis) {
                                               return inputs.or_on_faces(axis).initial(field, path);
                                             }),
                      .force = read_vector(given.force(), "incompressible_flow.force",
                                           [&](const v1::InputField& field, const std::string& path, int axis) {
                                             return inputs.or_on_faces(axis).timed(field, path);
                                           }),
                      .sides = read_sides(given, grid, inputs)};
  model.pressure = read_pressure(given, outline_of(model));
  OutputPlan output = read_output(problem.output(), model.time);
  return {std::move(model), read_precision(problem.precision(), Precision::kFloat64), std::move(output)};
}

}  // namespace sim::spec
