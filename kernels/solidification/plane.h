#pragma once

#include <array>
#include <cstdint>

#include "kernels/device/atomics.h"
#include "kernels/solidification/model.h"

namespace sim::solidification {

template <class Real>
struct State {
  Real* phase;
  Real* temperature;
  Real* orientation;  ///< in degrees; the melt near a crystal has one too
};

/// The grid, cut into tiles. A tile is untouched until its phase first differs from -1, and then never again. Both
/// states hold -1 there, so that a step may skip it.
struct Plane {
  static constexpr int kWidth = 64;
  static constexpr int kHeight = 16;

  explicit Plane(const Grid& grid)
      : nx(grid.cells[0]), ny(grid.cells[1]), periodic{grid.periodic[0], grid.periodic[1]} {}

  [[nodiscard]] SIM_INLINE int tiles_across() const { return divide_up(nx, kWidth); }
  [[nodiscard]] SIM_INLINE int tiles() const { return tiles_across() * divide_up(ny, kHeight); }

  // These take any position. Walls are mirrors.
  [[nodiscard]] SIM_INLINE int column(int x) const { return image_of(x, nx, periodic[0]); }
  [[nodiscard]] SIM_INLINE int row(int y) const { return image_of(y, ny, periodic[1]); }
  [[nodiscard]] SIM_INLINE std::int64_t cell(int x, int y) const { return std::int64_t{row(y)} * nx + column(x); }
  [[nodiscard]] SIM_INLINE int& untouched_at(int x, int y) const {
    return untouched[row(y) / kHeight * tiles_across() + column(x) / kWidth];
  }

  template <class Real>
  [[nodiscard]] SIM_INLINE Around<Real> around(const Real* values, int x, int y) const {
    const auto at = [&](int dx, int dy) { return values[cell(x + dx, y + dy)]; };
    return {at(-1, -1), at(0, -1), at(1, -1), at(-1, 0), at(0, 0), at(1, 0), at(-1, 1), at(0, 1), at(1, 1)};
  }

  int nx;
  int ny;
  std::array<bool, 2> periodic;
  int* untouched = nullptr;  ///< by tile
};

/// Notes the tiles that a restored phase has touched.
template <class Real>
struct NoteTouched {
  Plane plane;
  const Real* phase;

  SIM_INLINE void operator()(int x, int y, int /*z*/) const {
    if (phase[plane.cell(x, y)] != -1) lower_atomically(plane.untouched_at(x, y), 0);
  }
};

}  // namespace sim::solidification
