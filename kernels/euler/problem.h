#pragma once

// dU/dt + div F(U) = 0 for the mass, momentum and energy of a perfect gas.

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/device/target.h"
#include "kernels/edges/settings.h"
#include "kernels/krylov/convergence.h"
#include "kernels/mesh/source.h"
#include "kernels/solver/fixed_steps.h"
#include "kernels/solver/input_field.h"
#include "kernels/solver/solver.h"

namespace sim::euler {

/// Steps between the tests for convergence and for a negative pressure.
constexpr int kStepsABatch = 20;

enum class Scheme : std::uint8_t { kJst, kRoe };

/// By point.
struct Initial {
  InputField density;
  InputField pressure;
  std::vector<InputField> velocity{};  ///< one a dimension, or a single array with them all
};

/// The fields are those of sim.v1.Euler.
struct Problem {
  mesh::Source mesh;
  edges::Settings reduction{};
  double gamma = 1.4;
  mesh::Point free_velocity{};
  mesh::Point lift_direction{};
  std::vector<std::string> wall{};  ///< these three are sorted
  std::vector<std::string> far_field{};
  std::vector<std::string> symmetry{};
  double reference_area = 1;
  Initial initial{};
  Scheme scheme = Scheme::kJst;
  double k2 = 0.5;
  double k4 = 0.02;
  std::optional<FixedSteps> unsteady{};
  krylov::Goal goal{1e-8, 100'000};  ///< these two are for a steady run
  double cfl = 3;

  [[nodiscard]] bool has_forces() const { return !wall.empty() && free_velocity != mesh::Point{}; }
};

// As in advection/problem.h.
std::unique_ptr<Solver> make_solver(const Problem& problem, Target target, const ArrayOpener& open_array);
void check_inputs_of(const Problem& problem, Precision precision, const ArrayOpener& open_array);
std::int64_t memory_bytes_of(const Problem& problem, Precision precision);
std::map<std::string, Shape> result_shapes_of(const Problem& problem);
void hash(const Problem& problem, Precision precision, Hasher& hasher);

}  // namespace sim::euler
