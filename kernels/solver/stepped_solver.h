#pragma once

#include <cstdint>

#include "kernels/solver/fixed_steps.h"

namespace sim {

/// A solver that takes FixedSteps one by one.
class SteppedSolver : public Solver {
 public:
  explicit SteppedSolver(FixedSteps time) : time_(time) {}

  void advance(Bound bound) final {
    for (const std::int64_t target = time_.pause_for(bound, step_); step_ < target && !failure(); ++step_)
      take_step(step_ < time_.whole_steps() ? time_.step : time_.last_step);
    wait();
  }

  [[nodiscard]] Instant now() const final { return {step_, time_.time_at(step_)}; }
  [[nodiscard]] bool reached(double time) const final { return step_ >= time_.first_reaching(time); }
  [[nodiscard]] bool finished() const final { return step_ == time_.count || failure(); }
  [[nodiscard]] bool at_fork() const final { return step_ == time_.whole_steps() && !failure(); }
  [[nodiscard]] double fraction_done() const final { return time_.fraction_at(step_); }
  [[nodiscard]] int steps_per_pass() const final { return 1; }

  void keep(Archive& archive) final {
    archive.keep("step", step_);
    keep_state(archive);
  }

 private:
  /// Queues a step from now().
  virtual void take_step(double length) = 0;
  /// For the device.
  virtual void wait() = 0;
  virtual void keep_state(Archive& archive) = 0;

  FixedSteps time_;
  std::int64_t step_ = 0;
};

}  // namespace sim
