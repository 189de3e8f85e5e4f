#include "kernels/krylov/convergence.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace sim::krylov {
namespace {

constexpr double kLeastProgress = 0.999;
constexpr int kPatienceAtFloor = 4;
constexpr double kMostGrowth = 1e10;

// With room for the noise from run to run.
double round_up(double value) {
  const double unit = std::pow(10.0, std::floor(std::log10(value)));
  return std::ceil(1.2 * value / unit) * unit;
}

}  // namespace

void Convergence::record(double residual, const RoundingBound& bound, bool may_converge) {
  history_.push_back(residual);
  // A cycle may raise the residual at first, and then take hundreds more to win that back.
  if (residual > peak_ || residual < kLeastProgress * history_[best_]) best_ = iterations();
  peak_ = std::max(peak_, residual);
  if (residual < history_[halved_] / 2) halved_ = iterations();
  state_ = may_converge && residual <= goal_.tolerance ? State::kConverged : judge_failure(bound);
}

void Convergence::conclude(double residual) {
  history_.back() = residual;
  if (residual <= goal_.tolerance) state_ = State::kConverged;
}

void Convergence::amend(double residual) {
  history_.back() = residual;
  if (state_ != State::kConverged || residual <= goal_.tolerance) return;
  state_ = iterations() < goal_.max_iterations ? State::kGoingOn : State::kOutOfIterations;
}

void Convergence::keep(Archive& archive) {
  archive.keep("convergence.history", history_);
  archive.keep("convergence.peak", peak_);
  archive.keep("convergence.best", best_);
  archive.keep("convergence.halved", halved_);
}

Convergence::State Convergence::judge_failure(const RoundingBound& bound) const {
  const int idle = iterations() - best_;
  // Near the floor the residual may also creep down for ever.
  const bool creeps = iterations() - halved_ >= std::max(2 * kPatienceAtFloor, halved_ / 2);
  const bool look = (idle > 0 && idle % kPatienceAtFloor == 0) || (creeps && iterations() % kPatienceAtFloor == 0);
  if (look && residual() <= bound()) return State::kAtFloor;
  if (!std::isfinite(residual()) || residual() > kMostGrowth * std::max(history_.front(), 1.0)) return State::kDiverged;
  if (idle >= std::max(patience_, best_)) return State::kStagnated;
  return iterations() < goal_.max_iterations ? State::kGoingOn : State::kOutOfIterations;
}

double Convergence::factor_over(int count) const {
  return iterations() < count ? 0 : std::pow(residual() / history_[iterations() - count], 1.0 / count);
}

double Convergence::fraction_done() const {
  if (state_ == State::kConverged) return 1;
  if (best_ == 0) return 0;
  return std::clamp(std::log(history_[best_] / history_.front()) / std::log(goal_.tolerance / history_.front()), 0.0,
                    1.0);
}

std::optional<Error> Convergence::failure(std::string_view prefix) const {
  const double best = history_[best_];
  const double floor = std::max(best, residual());
  switch (state_) {
    case State::kGoingOn:
    case State::kConverged: break;
    case State::kAtFloor:
      return Error(Reason::kStagnated,
                   fmt::format("stagnation at the rounding floor: after {} iterations the relative residual stays near "
                               "{:.2g}, which is all that float64 allows for this problem; {}",
                               iterations(), floor,
                               round_up(floor) < 1 ? fmt::format("use a {}tolerance of {:g} or more, not {:g}", prefix,
                                                                 round_up(floor), goal_.tolerance)
                                                   : "lower its contrast, or give a side a value"));
    case State::kStagnated:
      return Error(Reason::kStagnated,
                   fmt::format("stagnation: the relative residual has not fallen below {:.2g} in the last {} of {} "
                               "iterations, and the tolerance is {:g}",
                               best, iterations() - best_, iterations(), goal_.tolerance));
    case State::kDiverged:
      return Error(Reason::kDiverged,
                   fmt::format("divergence: the relative residual has {} by iteration {}",
                               std::isfinite(residual()) ? fmt::format("grown to {:.2g}", residual()) : "overflowed",
                               iterations()));
    case State::kOutOfIterations:
      return Error(Reason::kIterationLimit,
                   fmt::format("the iteration limit of {} is reached with a relative residual of {:.2g}, above the "
                               "tolerance of {:g}; raise {}max_iterations",
                               goal_.max_iterations, residual(), goal_.tolerance, prefix));
  }
  return std::nullopt;
}

}  // namespace sim::krylov
