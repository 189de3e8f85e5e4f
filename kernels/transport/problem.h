#pragma once

// d(phi)/dt + div(velocity phi) = div(coefficient grad phi) - absorption phi + source

#include <algorithm>
#include <cstdint>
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

namespace sim::transport {

constexpr int kMaxSweeps = 1000;

enum class Method : std::uint8_t { kConjugateGradients, kBiCgStab };
enum class Preconditioner : std::uint8_t { kJacobi, kDilu, kExactDilu };

/// On the faces of one group.
struct Condition {
  std::string group;
  bool fixed = false;  ///< whether it gives the value, and not the flux
  InputField given;
};

/// The fields are those of sim.v1.Transport. Velocity, source and conditions may use t if it is unsteady.
struct Problem {
  mesh::Source mesh;
  edges::Settings reduction{};
  InputField coefficient{};
  InputField absorption{};
  InputField source{};
  InputField initial{};
  std::vector<InputField> velocity{};   ///< one a dimension, or none
  std::vector<Condition> conditions{};  ///< sorted by group
  bool limited = true;                  ///< and not upwind
  std::optional<FixedSteps> unsteady{};
  bool second_order_in_time = false;
  krylov::Goal goal{1e-8, 100'000};
  Method method = Method::kConjugateGradients;
  Preconditioner preconditioner = Preconditioner::kDilu;
  int sweeps = 2;

  [[nodiscard]] bool flows() const { return !velocity.empty(); }
};

// As in advection/problem.h.
std::unique_ptr<Solver> make_solver(const Problem& problem, Target target, const ArrayOpener& open_array);
void check_inputs_of(const Problem& problem, Precision precision, const ArrayOpener& open_array);
std::int64_t memory_bytes_of(const Problem& problem, Precision precision);
std::map<std::string, Shape> result_shapes_of(const Problem& problem);
void hash(const Problem& problem, Precision precision, Hasher& hasher);

}  // namespace sim::transport
