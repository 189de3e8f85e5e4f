#include "kernels/krylov/convergence.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace sim::krylov {
namespace {

constexpr double kLeastProgress = 0.999;
constexpr int kPatienceAtFloor = 4;
// Above the floor it takes far longer to be sure: the residual of conjugate gradients has plateaus and peaks.
constexpr int kPatience = 200;
constexpr double kMostGrowth = 1e10;

// With room for the noise from run to run.
double round_up(double value) {
  const double unit = std::pow(10.0, std::floor(std::log10(value)));
  return std::ceil(1.2 * value / unit) * unit;
}

}  // namespace

void Convergence::record(double residual, const RoundingBound& bound) {
  history_.push_back(residual);
  if (residual < kLeastProgress * history_[best_]) best_ = iterations();
  if (residual < history_[halved_] / 2) halved_ = iterations();
  state_ = judge(bound);
}

void Convergence::amend(double residual) {
  history_.back() = residual;
  if (state_ != State::kConverged || residual <= goal_.tolerance) return;
  state_ = iterations() < goal_.max_iterations ? State::kGoingOn : State::kOutOfIterations;
}

Convergence::State Convergence::judge(const RoundingBound& bound) const {
  if (residual() <= goal_.tolerance) return State::kConverged;
  const int idle = iterations() - best_;
  // Near the floor the residual may also creep down for ever.
  const bool creeps = iterations() - halved_ >= std::max(2 * kPatienceAtFloor, halved_ / 2);
  const bool look = (idle > 0 && idle % kPatienceAtFloor == 0) || (creeps && iterations() % kPatienceAtFloor == 0);
  if (look && residual() <= bound()) return State::kAtFloor;
  if (!std::isfinite(residual()) || residual() > kMostGrowth * std::max(history_.front(), 1.0)) return State::kDiverged;
  if (idle >= std::max(kPatience, best_)) return State::kStagnated;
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

std::optional<Error> Convergence::failure() const {
  const double best = history_[best_];
  switch (state_) {
    case State::kGoingOn:
    case State::kConverged: break;
    case State::kAtFloor:
      return Error(Reason::kStagnated,
                   fmt::format("stagnation at the rounding floor: after {} iterations the relative residual stays near "
                               "{:.2g}, which is all that float64 allows for this problem; use a tolerance of {:g} "
                               "or more, not {:g}",
                               iterations(), best, round_up(best), goal_.tolerance));
    case State::kStagnated:
      return Error(Reason::kStagnated,
                   fmt::format("stagnation: the relative residual has not fallen below {:.2g} in the last {} of {} "
                               "iterations, and the tolerance is {:g}",
                               best, iterations() - best_, iterations(), goal_.tolerance));
    case State::kDiverged:
      return Error(Reason::kDiverged, fmt::format("divergence: the relative residual has grown from {:.2g} to {:.2g} "
                                                  "by iteration {}",
                                                  best, residual(), iterations()));
    case State::kOutOfIterations:
      return Error(Reason::kIterationLimit,
                   fmt::format("the iteration limit of {} is reached with a relative residual of {:.2g}, above the "
                               "tolerance of {:g}; raise max_iterations",
                               goal_.max_iterations, residual(), goal_.tolerance));
  }
  return std::nullopt;
}

}  // namespace sim::krylov
