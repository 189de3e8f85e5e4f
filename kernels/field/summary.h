#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/core/portable.h"

namespace sim {

/// What one pass over a field learns. The numbers mean nothing unless finite().
struct Summary {
  static constexpr std::int64_t kNowhere = std::numeric_limits<std::int64_t>::max();

  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  double sum = 0;
  std::int64_t first_non_finite = kNowhere;

  SIM_HOST_DEVICE static Summary of(double value, std::int64_t index) {
    return {value, value, value, std::isfinite(value) ? kNowhere : index};
  }

  SIM_HOST_DEVICE void merge(const Summary& other) {
    min = lesser(min, other.min);
    max = greater(max, other.max);
    sum += other.sum;
    first_non_finite = std::min(first_non_finite, other.first_non_finite);
  }

  [[nodiscard]] SIM_HOST_DEVICE bool finite() const { return first_non_finite == kNowhere; }
  /// Beyond what rounding leaves beside large positive values.
  [[nodiscard]] SIM_HOST_DEVICE bool goes_negative() const { return min < -1e-5 * max; }
  [[nodiscard]] double largest_magnitude() const { return greater(-min, max); }
};

/// For a back end's reduce().
template <class Real>
struct Summarise {
  static constexpr int kBytes = sizeof(Real);

  const Real* values;

  SIM_HOST_DEVICE Summary operator()(std::int64_t index) const { return Summary::of(values[index], index); }
};

}  // namespace sim
