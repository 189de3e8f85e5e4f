#pragma once

// Coupled fields u that lower the free energy F = integral of f(u...) + sum of u L(k^2) u / 2:
//
//     conserved:   du/dt = div(M grad mu) + source + noise        mu = df/du + L u
//     otherwise:   du/dt = -M mu + source + noise

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/device/target.h"
#include "kernels/fft/modes.h"
#include "kernels/ranks/partition.h"
#include "kernels/solver/input_field.h"
#include "kernels/solver/schedule.h"
#include "kernels/solver/solver.h"

namespace sim::phase_field {

constexpr int kMaxFields = 256;

/// The name of k^2 in Field::linear_term. No parameter can have it.
constexpr const char* kSquaredWavenumber = "k^2";

enum class Scheme : std::uint8_t { kSemiImplicit, kEtdrk2, kEtdrk4 };

/// Formulas here keep the names of parameters, fields, x, y, z and t; only `initial` is bound.
struct Field {
  std::string name;
  std::string path;  ///< "phase_field.field.NAME"
  bool conserved = false;
  InputField initial;
  InputField mobility;
  InputField source;
  InputField noise;  ///< kT
  InputField linear_term;
  double stabilization = 0;
  fft::Basis basis{};
  std::array<std::optional<InputField>, 6> wall_values;  ///< by side; if spectral, formulas on the axes that have sines

  // Only with finite differences.
  std::array<std::optional<InputField>, 6> wall_fluxes;
  std::optional<InputField> varying_kappa;  ///< in place of the linear term

  [[nodiscard]] bool has_value_on(std::size_t axis) const {
    return wall_values.at(2 * axis) || wall_values.at(2 * axis + 1);
  }
};

struct Problem {
  Grid grid;
  Schedule time;
  InputField free_energy;
  std::vector<Field> fields;
  formula::Values parameters;
  std::uint64_t seed = 0;
  Scheme scheme = Scheme::kSemiImplicit;
  std::optional<double> dealias_above;  ///< as a share of the highest wavenumber
  bool by_differences = false;          ///< and not spectral; the steps are then fixed
  std::optional<InputField> mask;       ///< of x, y and z alone
  Extent blocks{1, 1, 1};               ///< a rank has one

  [[nodiscard]] bool adaptive() const { return std::holds_alternative<AdaptiveSteps>(time); }
};

/// Anywhere for finite differences, and into slabs for transforms.
CutsAllowed cuts_allowed(const Problem& problem);

/// Refuses equations that cannot be solved, whatever the inputs' values.
void check_equations(const Problem& problem);

/// Loads the inputs, and refuses them as check_inputs_of does. Not part of the host-only library.
std::unique_ptr<Solver> make_solver(const Problem& problem, Target target, const ArrayOpener& open_array);

/// Refuses a start where a formula is not finite or a mobility is negative, and a step that the scheme cannot take.
/// It runs on the host, in bounded memory.
void check_inputs_of(const Problem& problem, Precision precision, const ArrayOpener& open_array);

/// What a solver allocates on its device, at most.
std::int64_t memory_bytes_of(const Problem& problem, Precision precision);

std::map<std::string, Shape> result_shapes_of(const Problem& problem);

/// For the reference key.
void hash(const Problem& problem, Precision precision, Hasher& hasher);

}  // namespace sim::phase_field
