#pragma once

// m d²x/dt² = -∇ Σ u(r) over all pairs within a cutoff, with u(r) = 4 ε ((σ/r)¹² - (σ/r)⁶), in a periodic box.

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "kernels/device/target.h"
#include "kernels/edges/settings.h"
#include "kernels/solver/fixed_steps.h"
#include "kernels/solver/input_field.h"
#include "kernels/solver/solver.h"

namespace sim::molecular {

constexpr std::int64_t kMaxAtoms = 100'000'000;

/// The fields of all these are those of sim.v1.MolecularDynamics and sim.v1.Atoms.
struct Fcc {
  std::array<int, 3> cells{};
  double temperature = 0;
};

struct Arrays {
  InputField position;
  std::optional<InputField> velocity{};
  std::optional<StoredArray> ids{};
};

struct Atoms {
  std::string label;  ///< for messages; with the file, if there is one
  int count = 0;
  std::array<double, 3> box{};
  std::array<double, 3> origin{};
  std::variant<Fcc, Arrays> source{};

  [[nodiscard]] double volume() const { return box[0] * box[1] * box[2]; }
  [[nodiscard]] double density() const { return count / volume(); }
};

enum class Ending : std::uint8_t { kTruncated, kEnergyShifted, kForceShifted };

struct Potential {
  double epsilon = 1;
  double sigma = 1;
  double cutoff = 0;
  Ending ending = Ending::kTruncated;
  bool tail_correction = false;
};

struct Thermostat {
  double temperature = 0;
  double damping_time = 0;
};

struct RadialBins {
  int count = 200;
  double range = 0;
  std::int64_t every = 0;
  std::int64_t from_step = 0;

  [[nodiscard]] double width() const { return range / count; }
  /// Of the shell that a bin stands for.
  [[nodiscard]] double volume_of(int bin) const;
};

struct Problem {
  Atoms atoms;
  FixedSteps time{};
  Potential potential{};
  double mass = 1;
  std::optional<Thermostat> thermostat{};
  std::uint64_t seed = 0;
  double skin = 0;
  std::int64_t rebuild_every = 0;
  edges::Settings reduction{};
  RadialBins rdf{};
  bool unwrap = false;

  /// Of the neighbour lists.
  [[nodiscard]] double reach() const { return potential.cutoff + skin; }
};

/// How many others an atom has within `radius`, where there are so many in each unit of volume.
double neighbours_within(const Atoms& atoms, double radius, double density);

// As in advection/problem.h.
std::unique_ptr<Solver> make_solver(const Problem& problem, Target target, const ArrayOpener& open_array);
void check_inputs_of(const Problem& problem, Precision precision, const ArrayOpener& open_array);
std::int64_t memory_bytes_of(const Problem& problem, Precision precision);
std::map<std::string, Shape> result_shapes_of(const Problem& problem);
void hash(const Problem& problem, Precision precision, Hasher& hasher);

}  // namespace sim::molecular
