#include "kernels/euler/course.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/euler/stages.h"
#include "kernels/mesh/vectors.h"

namespace sim::euler {
namespace {

// A wave needs thousands of local steps to cross a fine mesh, and the residual need not fall until it has left.
constexpr std::int64_t kLeastPatience = 10'000;
constexpr double kLeastGain = 0.9;
// The dissipation scales with the speed of sound, and the differences of pressure with the square of the flow's.
constexpr double kLowMach = 0.199;

}  // namespace

Instant Course::now() const { return {step_, problem_.unsteady ? problem_.unsteady->time_at(step_) : 0}; }

bool Course::reached(double time) const {
  return problem_.unsteady && step_ >= problem_.unsteady->first_reaching(time);
}

bool Course::at_fork() const {
  if (fault_) return false;
  return problem_.unsteady ? step_ == problem_.unsteady->whole_steps() : finished() && step_ % kStepsABatch == 0;
}

double Course::fraction_done() const {
  if (problem_.unsteady) return problem_.unsteady->fraction_at(step_);
  if (converged()) return 1;
  if (best_step_ == 0) return 0;
  return std::clamp(std::log(best_residual_ / first_residual_) / std::log(problem_.goal.tolerance / first_residual_),
                    0.0, 1.0);
}

std::optional<Error> Course::failure() const {
  if (fault_ || problem_.unsteady || converged()) return fault_;
  if (stagnated()) {
    return Error(
        Reason::kStagnated,
        fmt::format(
            "stagnation: the relative residual has not fallen much below {:.2g} in the last {} of {} "
            "iterations, and euler.tolerance is {:g}; {}",
            best_residual_, step_ - best_step_, step_, problem_.goal.tolerance,
            at_floor()
                ? fmt::format("that is all that {} allows, so submit it with a larger one", precision_name(precision_))
                : "the flow may have no steady state: submit it with a larger one, or another euler.k4 or cfl"));
  }
  if (step_ < last_step()) return std::nullopt;
  return Error(Reason::kIterationLimit,
               fmt::format("the iteration limit of {} is reached with a relative residual of {:.2g}, above the "
                           "tolerance of {:g}; raise euler.max_iterations",
                           step_, residual_, problem_.goal.tolerance));
}

std::int64_t Course::next_stop(Bound bound) const {
  const std::int64_t end_of_batch = (step_ / kStepsABatch + 1) * kStepsABatch;
  return std::min(end_of_batch,
                  problem_.unsteady ? problem_.unsteady->pause_for(bound, step_) : std::min(bound.step, last_step()));
}

double Course::length_of(std::int64_t step) const {
  if (!problem_.unsteady) return 0;
  return step < problem_.unsteady->whole_steps() ? problem_.unsteady->step : problem_.unsteady->last_step;
}

bool Course::wants_residual() const {
  return !problem_.unsteady && (step_ % kStepsABatch == 0 || step_ == last_step());
}

void Course::record(double residual) {
  residual_ = residual;
  if (step_ == 0) first_residual_ = residual;
  if (step_ > 0 && !(residual < kLeastGain * best_residual_)) return;
  best_residual_ = residual;
  best_step_ = step_;
}

void Course::record(const FirstFault& first, const std::string& place) {
  step_ = (step_ - 1) / kStepsABatch * kStepsABatch + (first.fault.moment - 1) / kMostStages + 1;
  const Fault& fault = first.fault;
  std::string what = "the state has overflowed";
  if (fault.pressure <= 0) what = fmt::format("negative pressure, {:.3g},", fault.pressure);
  if (fault.density <= 0) what = fmt::format("negative density, {:.3g},", fault.density);
  fault_ = Error(Reason::kBlowUp, fmt::format("{} at {}, in {} {}; {}", what, place,
                                              problem_.unsteady ? "step" : "iteration", step_, advice()));
}

std::optional<std::string> Course::warn_of_speed(double crossings) {
  const double courant = problem_.unsteady ? crossings * problem_.unsteady->longest_step() : 0;
  if (courant <= kMaxCourant || std::exchange(warned_of_speed_, true)) return std::nullopt;
  return fmt::format(
      "the Courant number has grown to {:.3g} by step {}, and above {} the run may be unstable; use a "
      "time.step below {:.3g}",
      courant, step_, kMaxCourant, kMaxCourant / crossings);
}

std::optional<std::string> Course::warn_of_low_mach() const {
  const double mach = mesh::length(problem_.free_velocity) / std::sqrt(problem_.gamma);
  if (problem_.unsteady || mach == 0 || mach > kLowMach) return std::nullopt;
  return fmt::format(
      "at Mach {:.3g} the pressures and forces are inaccurate, and may still be moving when the residual meets its "
      "tolerance; for a nearly incompressible flow, use euler.mach: 0.3",
      mach);
}

std::string Course::advice() const {
  return fmt::format("try a smaller {}{}", problem_.unsteady ? "time.step" : "euler.cfl",
                     problem_.scheme == Scheme::kJst ? ", a larger euler.k2, or scheme: ROE"
                                                     : ", unless the gas is meant to reach a vacuum");
}

void Course::keep(Archive& archive) {
  archive.keep("step", step_);
  archive.keep("warned_of_speed", warned_of_speed_);
  archive.keep("first_residual", first_residual_);
  archive.keep("residual", residual_);
  archive.keep("best_residual", best_residual_);
  archive.keep("best_step", best_step_);
}

std::int64_t Course::last_step() const {
  return problem_.unsteady ? problem_.unsteady->count : problem_.goal.max_iterations;
}

bool Course::converged() const { return !problem_.unsteady && !fault_ && residual_ <= problem_.goal.tolerance; }

bool Course::at_floor() const { return best_residual_ < (precision_ == Precision::kFloat32 ? 1e-6 : 1e-14); }

bool Course::stagnated() const {
  const std::int64_t patience = at_floor() ? kLeastPatience / 5 : std::max(kLeastPatience, best_step_);
  return step_ % kStepsABatch == 0 && step_ - best_step_ >= patience;
}

}  // namespace sim::euler
