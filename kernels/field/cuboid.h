#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>

#include "kernels/field/grid.h"

namespace sim {

/// The positions from `first` on, so many along x, y and z.
struct Cuboid {
  Extent first{};
  Extent sides{};

  [[nodiscard]] SIM_INLINE int end(int axis) const { return first[axis] + sides[axis]; }
  [[nodiscard]] SIM_INLINE std::int64_t count() const { return count_of(sides); }
  [[nodiscard]] bool empty() const { return count() == 0; }

  /// Of its `index`th position, with x varying fastest.
  [[nodiscard]] SIM_INLINE Extent position(std::int64_t index) const {
    const std::int64_t row = index / sides[0];
    return {first[0] + static_cast<int>(index % sides[0]), first[1] + static_cast<int>(row % sides[1]),
            first[2] + static_cast<int>(row / sides[1])};
  }

  [[nodiscard]] SIM_INLINE std::int64_t index_of(const Extent& at) const {
    return index_in(sides, at[0] - first[0], at[1] - first[1], at[2] - first[2]);
  }

  /// The same along the other axes. It is empty unless `begin` is below `stop`.
  [[nodiscard]] Cuboid with(int axis, int begin, int stop) const {
    Cuboid changed = *this;
    changed.first.at(axis) = begin;
    changed.sides.at(axis) = std::max(stop - begin, 0);
    return changed;
  }

  [[nodiscard]] Cuboid overlap(const Cuboid& other) const {
    Cuboid both;
    for (int axis = 0; axis < 3; ++axis)
      both = both.with(axis, std::max(first.at(axis), other.first.at(axis)), std::min(end(axis), other.end(axis)));
    return both;
  }

  /// With positions counted from `origin`.
  [[nodiscard]] Cuboid seen_from(const Extent& origin) const {
    return {{first[0] - origin[0], first[1] - origin[1], first[2] - origin[2]}, sides};
  }

  auto operator<=>(const Cuboid&) const = default;
};

/// The cells of a grid that an array holds. Past the end of a periodic axis, they go on from the other end.
struct Window {
  Cuboid held;
  Extent period{1, 1, 1};

  /// The grid's index for one of the array's.
  [[nodiscard]] SIM_INLINE int in_grid(int axis, int index) const {
    return image_of(held.first[axis] + index, period[axis], /*periodic=*/true);
  }
};

/// A part of an array.
struct Portion {
  Extent sides;  ///< the array's
  Cuboid part;

  // NOLINTNEXTLINE(google-explicit-constructor): an array is a portion of itself
  Portion(const Extent& all) : sides(all), part{{}, all} {}
  Portion(const Extent& all, const Cuboid& some) : sides(all), part(some) {}
};

}  // namespace sim
