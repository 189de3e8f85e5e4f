#pragma once

// Karma and Rappel's model of a pure melt, with a phase p that is 1 in the solid and -1 in the melt:
//
//     F = integral of W^2 |grad p|^2 / 2 - p^2 / 2 + p^4 / 4 + coupling U p (1 - 2 p^2 / 3 + p^4 / 5) + boundaries
//     tau dp/dt = -dF/dp + noise
//     dU/dt = D laplacian(U) + (dp/dt) / 2 - cooling
//     W = W0 a, tau = tau0 a^2, a = 1 + anisotropy cos(symmetry (angle - grain's))

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernels/device/target.h"
#include "kernels/solver/fixed_steps.h"
#include "kernels/solver/input_field.h"

namespace sim::solidification {

constexpr int kMaxSymmetry = 12;
constexpr int kMaxFirstNuclei = 100'000;
constexpr double kMaxLaterNuclei = 1e7;

struct Nucleus {
  std::array<double, 2> centre{};
  double radius = 0;
  double degrees = 0;  ///< from 0 to 360 / symmetry
};

struct RandomNuclei {
  int count = 0;
  double rate = 0;
  double radius = 0;
};

/// The fields are those of sim.v1.Solidification.
struct Problem {
  Grid grid;
  FixedSteps time;
  InputField temperature;
  double diffusivity = 0;
  double anisotropy = 0;
  int symmetry = 4;
  double width = 1;
  double relaxation = 1;
  double coupling = 0;
  double noise = 0;
  double cooling_rate = 0;
  double boundary_energy = 1.5;
  std::vector<Nucleus> nuclei{};
  RandomNuclei random{};
  std::uint64_t seed = 0;

  [[nodiscard]] double spacing() const { return grid.spacing[0]; }
  [[nodiscard]] double area() const { return grid.length(0) * grid.length(1); }
  [[nodiscard]] double degrees_between_arms() const { return 360.0 / symmetry; }
  /// In a cell that lies along a grain boundary, this times (1 + p)^2 / 4 adds to the density of F.
  [[nodiscard]] double boundary_density() const;
};

/// Refuses a step that is not stable, given the temperature at the start.
void check_step(const Problem& problem, const Summary& temperature);

/// About settings that run, but mislead.
std::vector<std::string> warnings_about(const Problem& problem);

// As in advection/problem.h.
std::unique_ptr<Solver> make_solver(const Problem& problem, Target target, const ArrayOpener& open_array);
void check_inputs_of(const Problem& problem, Precision precision, const ArrayOpener& open_array);
std::int64_t memory_bytes_of(const Problem& problem, Precision precision);
std::map<std::string, Shape> result_shapes_of(const Problem& problem);
void hash(const Problem& problem, Precision precision, Hasher& hasher);

}  // namespace sim::solidification
