#pragma once

// du/dt + div(u u) = -grad p + viscosity lap u + force, with div u = 0.

#include <array>
#include <map>
#include <memory>
#include <string>

#include "kernels/device/target.h"
#include "kernels/elliptic/settings.h"
#include "kernels/formula/program.h"
#include "kernels/solver/fixed_steps.h"
#include "kernels/solver/input_field.h"
#include "kernels/solver/solver.h"

namespace sim::flow {

enum class Condition : std::uint8_t { kVelocity, kOutflow, kSlip, kPeriodic };

/// The components along x and y.
using Vector = std::array<InputField, 2>;

struct Side {
  Condition condition = Condition::kVelocity;
  Vector velocity;  ///< on the side_grid(); zero unless kVelocity
};

/// The formulas of the force and the sides may use t.
struct Problem {
  Grid grid;
  FixedSteps time;
  double viscosity = 0;
  Vector initial;
  Vector force;
  std::array<Side, 4> sides;
  elliptic::Settings pressure{};
};

/// Of the pressure's equation.
elliptic::Outline outline_of(const Problem& problem);

/// Where a component of `initial` or `force` is read: on its faces, unless it is an array on the cells.
Grid grid_of(const InputField& component, const Grid& grid, int axis);

/// Of an input that uses_time(). Its random numbers change with the step.
formula::Program program_at(const InputField& input, Instant now);
/// With t = 0.
InputField at_start(InputField input);

// As in advection/problem.h.
std::unique_ptr<Solver> make_solver(const Problem& problem, Target target, const ArrayOpener& open_array);
void check_inputs_of(const Problem& problem, Precision precision, const ArrayOpener& open_array);
std::int64_t memory_bytes_of(const Problem& problem, Precision precision);
std::map<std::string, Shape> result_shapes_of(const Problem& problem);
void hash(const Problem& problem, Precision precision, Hasher& hasher);

}  // namespace sim::flow
