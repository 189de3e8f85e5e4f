#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "kernels/core/error.h"
#include "kernels/solver/archive.h"

namespace sim::krylov {

/// When an iterative solve ends.
struct Goal {
  double tolerance = 1e-8;  ///< on the relative residual
  int max_iterations = 10'000;
};

/// Follows the relative residual of a solve, and decides how it ends.
class Convergence {
 public:
  enum class State : std::uint8_t { kGoingOn, kConverged, kAtFloor, kStagnated, kDiverged, kOutOfIterations };

  /// Gives the largest relative residual that rounding the present answer could explain.
  using RoundingBound = std::function<double()>;

  /// Above the rounding floor, it waits at least `patience` iterations for progress: a residual has plateaus and peaks.
  explicit Convergence(Goal goal, int patience = 200) : goal_(goal), patience_(patience) {}

  /// The residual before the first iteration, or after one more. It seldom calls `bound`, which may take a pass.
  /// Unless it `may_converge`, the solve goes on below the tolerance, but can still fail.
  void record(double residual, const RoundingBound& bound, bool may_converge = true);
  /// Corrects the last residual of a solve that has ended. If that meets the tolerance, the solve has converged.
  void conclude(double residual);
  /// Corrects the last residual, of an answer that has been touched up since. A solve that had failed stays so.
  void amend(double residual);
  /// For a solve that is going on.
  void keep(Archive& archive);

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] bool ended() const { return state_ != State::kGoingOn; }
  [[nodiscard]] int iterations() const { return static_cast<int>(history_.size()) - 1; }
  [[nodiscard]] double residual() const { return history_.back(); }
  /// The mean factor by which the last so many iterations cut the residual; 0 until there are so many.
  [[nodiscard]] double factor_over(int count) const;
  /// The share of the digits that are won.
  [[nodiscard]] double fraction_done() const;
  /// Why it ended without converging, if it did. The message puts `prefix` before the names of settings.
  [[nodiscard]] std::optional<Error> failure(std::string_view prefix) const;

 private:
  [[nodiscard]] State judge_failure(const RoundingBound& bound) const;

  Goal goal_;
  int patience_;
  State state_ = State::kGoingOn;
  std::vector<double> history_;
  double peak_ = 0;
  int best_ = 0;    // the last iteration that made progress since the peak
  int halved_ = 0;  // the last that had halved the residual of the one before it
};

}  // namespace sim::krylov
