#include "kernels/flow/problem.h"

#include "kernels/core/digest.h"
#include "kernels/field/faces.h"
#include "kernels/flow/layout.h"
#include "kernels/flow/stability.h"
#include "kernels/flow/walls.h"

namespace sim::flow {

elliptic::Outline outline_of(const Problem& problem) {
  elliptic::Outline outline{.grid = problem.grid};
  for (int side = 0; side < 4; ++side) outline.fixed.at(side) = problem.sides.at(side).condition == Condition::kOutflow;
  return outline;
}

Grid grid_of(const InputField& component, const Grid& grid, int axis) {
  const bool on_cells = std::holds_alternative<StoredArray>(component.source) && !is_on_faces(component, grid);
  return on_cells ? grid : face_grid(grid, axis);
}

formula::Program program_at(const InputField& input, Instant now) {
  formula::Program program =
      compile(formula::bind(std::get<formula::Formula>(input.source), {{"t", now.time}}), input.seed, input.name);
  for (formula::Instruction& instruction : program) instruction.random.step = static_cast<std::uint32_t>(now.step);
  return program;
}

InputField at_start(InputField input) { return with_values(std::move(input), {{"t", 0}}); }

void check_inputs_of(const Problem& problem, Precision /*precision*/, const ArrayOpener& open_array) {
  Speeds initial{};
  for (int axis = 0; axis < 2; ++axis) {
    const auto scan = [&](const InputField& component) {
      return scan_input(at_start(component), grid_of(component, problem.grid, axis), open_array);
    };
    initial.at(axis) = scan(problem.initial.at(axis)).largest_magnitude();
    scan(problem.force.at(axis));
  }
  Walls walls(problem, open_array);
  check_step(problem, initial, walls.survey());
}

std::int64_t memory_bytes_of(const Problem& problem, Precision precision) {
  // Five vectors and three results; then the pressure, its last value, its right-hand side and an input.
  const std::int64_t bytes_a_cell = (5 * 2 + 3) * value_bytes(precision) + 4 * std::int64_t{sizeof(double)};
  return bytes_a_cell * Layout{problem.grid.cells}.size() +
         elliptic::work_bytes(outline_of(problem), problem.pressure.method);
}

std::map<std::string, Shape> result_shapes_of(const Problem& problem) {
  return {{"u", problem.grid.shape()}, {"v", problem.grid.shape()}, {"pressure", problem.grid.shape()}};
}

void hash(const Problem& problem, Precision precision, Hasher& hasher) {
  constexpr std::array kConditions = {"velocity", "outflow", "slip", "periodic"};
  hasher.add_word("incompressible flow");
  hasher.add_word(precision_name(precision));
  hash(problem.grid, hasher);
  hash(problem.time, hasher);
  hasher.add_number(problem.viscosity);
  for (int axis = 0; axis < 2; ++axis) {
    hash(problem.initial.at(axis), hasher);
    hash(problem.force.at(axis), hasher);
  }
  for (const Side& side : problem.sides) {
    hasher.add_word(kConditions.at(static_cast<std::size_t>(side.condition)));
    for (const InputField& component : side.velocity) hash(component, hasher);
  }
  hash(problem.pressure, hasher);
}

}  // namespace sim::flow
