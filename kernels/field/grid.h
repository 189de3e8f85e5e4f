#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <numeric>

#include "kernels/core/portable.h"
#include "kernels/field/array.h"

namespace sim {

/// The sides of a box of values, along x, y and z.
using Extent = std::array<int, 3>;

SIM_INLINE std::int64_t count_of(const Extent& extent) { return std::int64_t{extent[0]} * extent[1] * extent[2]; }

/// Where a position lies in memory.
SIM_INLINE std::int64_t index_in(const Extent& extent, int x, int y, int z) {
  return (std::int64_t{z} * extent[1] + y) * extent[0] + x;
}

/// The cell that stands for a position along an axis of so many cells: beyond an end, its periodic or mirror image.
SIM_INLINE int image_of(int position, int cells, bool periodic) {
  if (position >= 0 && position < cells) return position;
  const std::int64_t period = std::int64_t{periodic ? 1 : 2} * cells;
  const std::int64_t folded = (position % period + period) % period;
  return static_cast<int>(folded < cells ? folded : period - 1 - folded);
}

/// Side 2 * axis is at the low end of an axis, and the next at the high end.
constexpr std::array<const char*, 6> kSideNames = {"x_low", "x_high", "y_low", "y_high", "z_low", "z_high"};

/// A box cut into equal cells, with values at their centres. Axes are x, y, z; unused ones have one cell of no width.
struct Grid {
  int dimensions = 0;
  Extent cells{1, 1, 1};
  std::array<double, 3> origin{};
  std::array<double, 3> spacing{};
  std::array<bool, 3> periodic{};

  [[nodiscard]] SIM_HOST_DEVICE std::int64_t cell_count() const { return count_of(cells); }

  /// The position along each axis of the `cell`th cell in memory.
  [[nodiscard]] SIM_HOST_DEVICE std::array<int, 3> position(std::int64_t cell) const {
    const std::int64_t row = cell / cells[0];
    return {static_cast<int>(cell % cells[0]), static_cast<int>(row % cells[1]), static_cast<int>(row / cells[1])};
  }

  [[nodiscard]] SIM_HOST_DEVICE double centre(int axis, int index) const {
    return origin[axis] + (index + 0.5) * spacing[axis];
  }

  [[nodiscard]] double length(int axis) const { return cells.at(axis) * spacing.at(axis); }

  [[nodiscard]] double cell_volume() const {
    return std::reduce(spacing.begin(), spacing.begin() + dimensions, 1.0, std::multiplies());
  }

  [[nodiscard]] Shape shape() const { return {cells.rend() - dimensions, cells.rend()}; }
};

}  // namespace sim
