#pragma once

// What pictures of grids, meshes and atoms share.

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/field/picture.h"
#include "kernels/field/summary.h"

namespace sim {

/// The proportions of the picture of a box.
class Proportions {
 public:
  explicit Proportions(double height_over_width)
      : aspect_(std::clamp(height_over_width, 1 / kMaxElongation, kMaxElongation)) {}

  [[nodiscard]] bool is_tall() const { return aspect_ > 1; }
  /// The long side over the short one.
  [[nodiscard]] double elongation() const { return std::max(aspect_, 1 / aspect_); }

  [[nodiscard]] Picture blank_picture(int long_side) const {
    const int short_side = static_cast<int>(std::lround(long_side / elongation()));
    return {is_tall() ? short_side : long_side, is_tall() ? long_side : short_side,
            std::vector<std::uint8_t>(static_cast<std::size_t>(long_side) * short_side)};
  }

 private:
  static constexpr double kMaxElongation = 16;

  double aspect_;
};

/// Where a value lies in a range, from 0 to 1. A field that is uneven only by rounding must not be drawn as a pattern.
inline double share_of(const Summary& range, double value, Precision precision) {
  const double noise = precision == Precision::kFloat32 ? 16 * std::numeric_limits<float>::epsilon() : 1e-12;
  const bool uniform = !(range.max - range.min > noise * range.largest_magnitude());
  return uniform || !range.finite() ? 0.5 : (value - range.min) / (range.max - range.min);
}

/// The range gets the levels from `least_level` up.
inline void set_scale(Picture& picture, const Summary& range, int least_level) {
  picture.least_level = least_level;
  picture.least = range.finite() ? range.min : std::numeric_limits<double>::quiet_NaN();
  picture.greatest = range.max;
}

inline std::uint8_t level_of(const Picture& picture, double share) {
  return static_cast<std::uint8_t>(picture.least_level + std::lround((255 - picture.least_level) * share));
}

}  // namespace sim
