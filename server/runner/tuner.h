#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernels/device/instruments.h"
#include "kernels/solver/solver.h"

namespace sim {

/// The fields are those of sim.v1.KernelChoice.
struct KernelChoice {
  enum class Source : std::uint8_t { kDefault, kRemembered, kTuned };

  struct Trial {
    std::string variant;
    double seconds = 0;
    std::string rejection{};
  };

  std::string kernel;
  Precision precision = Precision::kFloat64;
  std::string size_class;
  std::string variant{};
  Source source = Source::kDefault;
  std::vector<Trial> trials{};
};

/// Chooses the variants of one job's kernels. Install it while the job's solvers are made.
class Tuner final : public Tuning {
 public:
  using MakeSolver = std::function<std::unique_ptr<Solver>()>;
  enum class Effort : std::uint8_t {
    kLikeliest,  ///< a few variants, of the kernels that have their defaults
    kAll,
  };

  /// With what is remembered for this card. A variant that is no longer offered is ignored.
  explicit Tuner(std::vector<KernelChoice> remembered = {}) : remembered_(std::move(remembered)) {}

  std::size_t choose(const Variants& variants) override;

  /// Whether a solver has asked for a kernel whose variants nobody has timed.
  [[nodiscard]] bool has_untuned() const;

  /// Runs the first steps with each variant, one kernel at a time, and keeps the fastest that gives the default's bits.
  /// A solver must have been made and destroyed before. A problem that fails is left for its run to report.
  void tune(const MakeSolver& make, Effort effort, const std::function<bool()>& cancelled);

  /// Of the kernels that solvers have asked for.
  [[nodiscard]] std::vector<KernelChoice> choices() const;

 private:
  struct Kernel {
    KernelChoice choice;
    std::vector<std::string> names;
  };

  std::vector<KernelChoice> remembered_;
  std::vector<Kernel> kernels_;
};

}  // namespace sim
