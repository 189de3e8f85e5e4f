#pragma once

#include <cstdint>
#include <string>

#include "kernels/solver/solver.h"

namespace sim {

class Hasher;

/// Snapshots' names have nine digits.
constexpr std::int64_t kMaxSteps = 999'999'999;

constexpr double kTypedRounding = 1e-6;

/// Time cut into equal steps, of which the last may be shorter.
struct FixedSteps {
  double step = 0;
  std::int64_t count = 0;
  double last_step = 0;
  double end = 0;

  static FixedSteps counted(double step, std::int64_t count);
  /// Shortens the last step to land on `end`, unless only rounding is left. Refuses more than kMaxSteps.
  static FixedSteps until(double step, double end);

  [[nodiscard]] std::int64_t whole_steps() const { return last_step == step ? count : count - 1; }
  [[nodiscard]] double longest_step() const { return whole_steps() > 0 ? step : last_step; }
  [[nodiscard]] double time_at(std::int64_t index) const;
  [[nodiscard]] double fraction_at(std::int64_t index) const {
    return index == count ? 1 : static_cast<double>(index) / static_cast<double>(count);
  }
  /// The first step at or after `time`, but for rounding; count + 1 if there is none.
  [[nodiscard]] std::int64_t first_reaching(double time) const;
  /// The step at which a run pauses that is at step `from`.
  [[nodiscard]] std::int64_t pause_for(Bound bound, std::int64_t from) const;
};

/// Refuses steps that are longer than `largest`, which is what `cause` allows.
void expect_stable(const FixedSteps& time, double largest, const std::string& cause);

/// The number that a user would type for a step: rounded down to `digits`, unless it misses by less than `slack` of it.
double round_step_down(double step, int digits = 3, double slack = kTypedRounding);

/// For reference keys.
void hash(const FixedSteps& time, Hasher& hasher);

}  // namespace sim
