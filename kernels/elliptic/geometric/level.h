#pragma once

// Geometric multigrid for constant coefficients. Every level is a tensor product of three axes, so all that depends on
// walls, odd sizes and semi-coarsening is in one small table an axis.

#include <array>

#include "kernels/field/grid.h"

namespace sim::elliptic::geometric {

/// Before and after each coarse correction: red, black, red, black.
constexpr int kHalfSweeps = 4;
/// How far an axis's table goes on past each end.
constexpr int kGhosts = 16;
/// Levels of up to so many cells are solved by one team.
constexpr int kSmallCells = 1024;

/// By how many axes a level halves. Over-relaxation makes red-black sweeps smooth better: a cycle gains 1.55 digits in
/// place of 1.2 with two axes, and 1.75 in place of 1.15 with three. Along a single axis it only does harm.
constexpr std::array<float, 4> kOverRelaxation = {1, 1, 1.2F, 1.25F};

/// One index along an axis. Beyond a wall all is zero but `cell`; on a periodic axis the table wraps around.
struct alignas(16) Link {
  float low = 0;    ///< the coupling to the index before, or to a wall that holds zero
  float high = 0;   ///< the same to the index after
  float share = 0;  ///< of the coarse cell's width; 0 outside the grid
  int cell = -1;    ///< the index, wrapped; -1 beyond a wall
  // Linear interpolation, from the coarse index that holds this one and from the nearest other.
  float parent_weight = 0;
  float other_weight = 0;
  int parent = 0;
  int other = 0;
};

/// The axes in the order in which they are swept: x, rows, planes. In two dimensions a plane is one row, so y is last.
struct Level {
  Extent cells;
  std::array<const Link*, 3> links;  ///< from -kGhosts to cells + kGhosts
  std::array<int, 3> shift;          ///< 1 if the next level halves the axis, else 0
  float absorption;
  float over_relaxation;
  std::array<float, 3> couplings;  ///< between neighbours, if the level is regular()

  /// Whether all its cells are alike, and the next level joins them in full pairs along every axis.
  [[nodiscard]] bool regular() const { return couplings[0] > 0; }

  [[nodiscard]] SIM_INLINE Extent coarse_cells() const {
    return {(cells[0] + shift[0]) >> shift[0], (cells[1] + shift[1]) >> shift[1], (cells[2] + shift[2]) >> shift[2]};
  }
};

/// The coarse values around a fine cell. In three dimensions they are the parent and its neighbour along each axis.
/// In two, `other_row` is the one that differs along both axes.
struct Taps {
  float parent, other_x, other_row, other_plane;
};

/// Bilinear in two dimensions. In three, the plane through four values does as well as eight values would.
template <int kAxes>
SIM_INLINE float interpolate(const Link& x, const Link& row, const Link& plane, const Taps& taps) {
  const float along_x = x.parent_weight * taps.parent + x.other_weight * taps.other_x;
  if constexpr (kAxes == 2) {
    return plane.parent_weight * along_x +
           plane.other_weight * (x.parent_weight * taps.other_plane + x.other_weight * taps.other_row);
  }
  return along_x + (row.parent_weight + plane.parent_weight - 2) * taps.parent + row.other_weight * taps.other_row +
         plane.other_weight * taps.other_plane;
}

template <int kAxes>
SIM_INLINE Taps gather_taps(const Link& x, const Link& row, const Link& plane, const Extent& coarse_cells,
                            const float* coarse) {
  const float* own = coarse + index_in(coarse_cells, 0, 0, plane.parent);
  const float* other = coarse + index_in(coarse_cells, 0, 0, plane.other);
  if constexpr (kAxes == 2) return {own[x.parent], own[x.other], other[x.other], other[x.parent]};
  const int start = row.parent * coarse_cells[0];
  return {own[start + x.parent], own[start + x.other], own[row.other * coarse_cells[0] + x.parent],
          other[start + x.parent]};
}

/// A cell's value, and those before and after it along each axis.
struct Star {
  float own;
  float left, right;
  float row_before, row_after;
  float plane_before, plane_after;
};

/// f - A u in a cell.
template <int kAxes>
SIM_INLINE float residual(const Link& x, const Link& row, const Link& plane, float absorption, float f, const Star& u) {
  float sum = f - absorption * u.own + x.low * (u.left - u.own) + x.high * (u.right - u.own);
  if constexpr (kAxes == 3) sum += row.low * (u.row_before - u.own) + row.high * (u.row_after - u.own);
  // The plane after is last, as it is the last value that a pipeline has ready.
  return sum + plane.low * (u.plane_before - u.own) + plane.high * (u.plane_after - u.own);
}

template <int kAxes>
SIM_INLINE float diagonal(const Link& x, const Link& row, const Link& plane, float absorption) {
  const float in_plane = absorption + x.low + x.high;
  return (kAxes == 3 ? in_plane + row.low + row.high : in_plane) + (plane.low + plane.high);
}

}  // namespace sim::elliptic::geometric
