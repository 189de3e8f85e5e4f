#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/euler/domain.h"
#include "kernels/euler/measures.h"

namespace sim::euler {

/// How far a run has come, and how it ends; the same on every device. Borrows the problem.
class Course {
 public:
  Course(const Problem& problem, Precision precision) : problem_(problem), precision_(precision) {}

  [[nodiscard]] Instant now() const;
  [[nodiscard]] bool reached(double time) const;
  [[nodiscard]] bool finished() const { return converged() || failure() || step_ == last_step(); }
  [[nodiscard]] bool at_fork() const;
  [[nodiscard]] double fraction_done() const;
  [[nodiscard]] std::optional<Error> failure() const;

  /// The step that the present batch ends at, or pauses at for the bound.
  [[nodiscard]] std::int64_t next_stop(Bound bound) const;
  /// 0 in a steady run.
  [[nodiscard]] double length_of(std::int64_t step) const;
  void move_to(std::int64_t step) { step_ = step; }

  /// Whether to record() the residual now. It does not depend on where a run pauses.
  [[nodiscard]] bool wants_residual() const;
  void record(double residual);
  /// Of the batch that has just been stepped in. The run is then at the fault's step.
  void record(const FirstFault& first, const std::string& place);
  /// At most once, if the steps have become too long for the flow.
  [[nodiscard]] std::optional<std::string> warn_of_speed(double crossings);
  [[nodiscard]] std::optional<std::string> warn_of_low_mach() const;

  [[nodiscard]] std::string advice() const;
  void keep(Archive& archive);

 private:
  [[nodiscard]] std::int64_t last_step() const;
  [[nodiscard]] bool converged() const;
  [[nodiscard]] bool at_floor() const;
  [[nodiscard]] bool stagnated() const;

  const Problem& problem_;
  Precision precision_;
  std::int64_t step_ = 0;
  std::optional<Error> fault_;
  bool warned_of_speed_ = false;
  double first_residual_ = 1;
  double residual_ = 1;
  double best_residual_ = 1;
  std::int64_t best_step_ = 0;
};

}  // namespace sim::euler
