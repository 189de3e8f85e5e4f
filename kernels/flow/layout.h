#pragma once

#include <array>
#include <cstdint>

#include "kernels/field/grid.h"

namespace sim::flow {

/// Where the staggered grid lies in memory. Position (i, j) holds u on the low x face of that cell, and v on its low y
/// face. Both indices go from -1 to one more than the cells, which leaves a ghost beyond every face.
struct Layout {
  Extent cells;

  [[nodiscard]] SIM_INLINE std::int64_t pitch() const { return std::int64_t{cells[0]} + 3; }
  [[nodiscard]] SIM_INLINE std::int64_t size() const { return pitch() * (cells[1] + 3); }
  [[nodiscard]] SIM_INLINE std::int64_t stride(int axis) const { return axis == 0 ? 1 : pitch(); }
  [[nodiscard]] SIM_INLINE std::int64_t at(int i, int j) const { return (j + 1) * pitch() + i + 1; }
  /// Every face of both components, and a few ghosts.
  [[nodiscard]] Extent faces() const { return {cells[0] + 1, cells[1] + 1, 1}; }
  [[nodiscard]] Shape shape() const { return {cells[1] + 3, pitch()}; }
};

/// The arrays of u and v.
template <class Real>
using Pair = std::array<Real*, 2>;

}  // namespace sim::flow
