#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kernels/phase_field/observation.h"
#include "kernels/phase_field/script.h"
#include "kernels/spectral/machine.h"

namespace sim::phase_field {

/// Runs a problem's script on a device. It holds the fields, and leaves time to its caller. Borrows the problem.
class Integrator {
 public:
  /// Steps of this length from step `first` on. Their time counts from `origin`, so that no rounding adds up.
  struct Steps {
    std::int64_t first = 0;
    Instant origin;
    double length = 0;
  };

  struct StepError {
    double share_of_tolerance = 0;
    const Field* field = nullptr;  ///< the worst
  };

  /// Loads and checks the start, and compiles what it will need.
  Integrator(const Problem& problem, Target target, const ArrayOpener& open_array);

  /// Queues fixed steps. If a mobility varies, waits for the last, and refuses one that has been negative.
  void take(Steps steps, std::int64_t count);
  /// Takes an adaptive step from the last accepted state, and waits for its error.
  StepError attempt(Instant from, double length);
  void accept() { accept_(1); }
  void synchronize() { machine_->synchronize(); }
  /// `aside` tells that the present state has not been accepted, so that both are needed.
  void keep(Archive& archive, bool aside);

  /// The present state, which is at `now`.
  const View& view(Instant now);
  /// Valid until the next step.
  FieldSet fields(Instant now);
  /// Summarises an expression of the script's, for the state that is in view. Its first use compiles it.
  Summary probe(Expr density, Space space);
  [[nodiscard]] const Script& script() const { return script_; }

 private:
  using Task = spectral::Machine::Task;

  void check(std::span<const Condition> conditions);
  void set_clock(const Steps& steps);
  void check_mobilities(const Steps& steps);

  const Problem& problem_;
  Script script_;
  std::unique_ptr<spectral::Machine> machine_;
  std::vector<double> dials_;
  double coefficients_length_ = 0;  // of the step that they were last computed for
  std::optional<View> view_;
  Task coefficients_;
  Task step_;
  Task accept_;
  Task show_;
  Task resume_;
  std::map<std::pair<int, Space>, Task> probes_;  // by term
};

}  // namespace sim::phase_field
