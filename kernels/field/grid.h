#pragma once

#include <array>
#include <cstdint>

#include "kernels/core/portable.h"
#include "kernels/field/array.h"

namespace sim {

/// A box cut into equal cells, with values at their centres. Axes are x, y, z; unused ones have one cell of no width.
struct Grid {
  int dimensions = 0;
  std::array<int, 3> cells{1, 1, 1};
  std::array<double, 3> origin{};
  std::array<double, 3> spacing{};
  std::array<bool, 3> periodic{};

  [[nodiscard]] SIM_HOST_DEVICE std::int64_t cell_count() const { return std::int64_t{cells[0]} * cells[1] * cells[2]; }

  /// The position along each axis of the `cell`th cell in memory.
  [[nodiscard]] SIM_HOST_DEVICE std::array<int, 3> position(std::int64_t cell) const {
    const std::int64_t row = cell / cells[0];
    return {static_cast<int>(cell % cells[0]), static_cast<int>(row % cells[1]), static_cast<int>(row / cells[1])};
  }

  [[nodiscard]] SIM_HOST_DEVICE double centre(int axis, int index) const {
    return origin[axis] + (index + 0.5) * spacing[axis];
  }

  [[nodiscard]] Shape shape() const { return {cells.rend() - dimensions, cells.rend()}; }
};

}  // namespace sim
