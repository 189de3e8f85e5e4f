#pragma once

// The coarse level of the interpolated-stencil method: one unknown a tile, at its centre. R sums over a tile and P is
// bilinear, so R A P has nine points. For the plain Laplacian it has centre 3, edges -1/2 and corners -1/4.

#include <algorithm>
#include <array>
#include <numbers>

#include "kernels/device/team.h"
#include "kernels/elliptic/operators.h"
#include "kernels/elliptic/tiles/tiling.h"

namespace sim::elliptic::tiles {

/// The offsets (i, j) of a tile's nine points are stored in the order 3 (j + 1) + (i + 1).
constexpr int kPoints = 9;

/// Over (tile x, tile y, point): R A P, by applying A to the basis function of the point.
template <class Operator>
struct Coarsen {
  Operator a;
  Tiling tiling;
  double* stencils;  ///< by point, then tile

  SIM_INLINE void operator()(int tile_x, int tile_y, int point) const {
    const auto along = [&](int axis, int tile, int offset, int index) {
      const int cells_tile =
          index < tiling.begin_of(axis, tile) ? -1 : static_cast<int>(index >= tiling.end_of(axis, tile));
      return tiling.blends[axis][wrapped(index, tiling.cells[axis])].weight(offset - cells_tile);
    };
    const auto basis = [&](int x, int y) {
      return along(0, tile_x, point % 3 - 1, x) * along(1, tile_y, point / 3 - 1, y);
    };
    double sum = 0;
    for (int y = tiling.begin_of(1, tile_y); y < tiling.end_of(1, tile_y); ++y) {
      for (int x = tiling.begin_of(0, tile_x); x < tiling.end_of(0, tile_x); ++x) {
        const Stencil s = a.row(y, 0).stencil(x, wrapped_after(x, a.cells[0]));
        const double own = basis(x, y);
        sum += s.ground * own + s.west * (own - basis(x - 1, y)) + s.east * (own - basis(x + 1, y)) +
               s.south * (own - basis(x, y - 1)) + s.north * (own - basis(x, y + 1));
      }
    }
    stencils[index_in(tiling.tiles(), tile_x, tile_y, point)] = sum;
  }
};

/// Over the tiles.
struct SumOverTile {
  Tiling tiling;
  const double* fine;
  double* coarse;

  [[nodiscard]] std::int64_t bytes() const { return tiling.own.count() * std::int64_t{sizeof(double)}; }

  SIM_INLINE void operator()(int tile_x, int tile_y, int /*z*/) const {
    double sum = 0;
    for (int y = tiling.begin_of(1, tile_y); y < tiling.end_of(1, tile_y); ++y) {
      for (int x = tiling.begin_of(0, tile_x); x < tiling.end_of(0, tile_x); ++x)
        sum += fine[index_in(tiling.cells, x, y, 0)];
    }
    coarse[index_in(tiling.tiles(), tile_x, tile_y, 0)] = sum;
  }
};

/// Over the cells.
struct Interpolate {
  static constexpr int kBytes = sizeof(double);

  Tiling tiling;
  int coarse_row;  ///< its length
  const double* coarse;
  double* fine;

  SIM_INLINE void operator()(int x, int y, int /*z*/) const {
    const Blend& along_x = tiling.blends[0][x];
    const Blend& along_y = tiling.blends[1][y];
    const auto in_row = [&](std::int64_t tile) {
      const double* row = coarse + tile * coarse_row;
      return along_x.own * row[along_x.own_tile] + along_x.other * row[along_x.other_tile];
    };
    fine[index_in(tiling.cells, x, y, 0)] =
        along_y.own * in_row(along_y.own_tile) + along_y.other * in_row(along_y.other_tile);
  }
};

/// For one team, on either device: over-relaxed Gauss-Seidel from zero, long enough for about three digits.
struct SolveCoarse {
  Extent tiles;
  const double* stencils;
  const double* f;
  double* u;

  SIM_INLINE void operator()(const Team& team, int /*index*/) const {
    const int longest = std::max(tiles[0], tiles[1]);
    // The best for the slowest wave there can be, a quarter of which spans the grid.
    const double over_relaxation = 2 / (1 + std::numbers::pi / (std::sqrt(3.0) * (longest + 1)));
    team.for_each(tiles[0] * tiles[1], [&](int tile) { u[tile] = 0; });
    for (int sweep = 0; sweep < 2 * longest + 8; ++sweep) {
      for (int colour = 0; colour < kPoints; ++colour) {
        const Colour xs = colour_along(0, colour % 3);
        const Colour ys = colour_along(1, colour / 3);
        if (xs.count * ys.count == 0) continue;
        team.for_each(xs.count * ys.count, [&](int member) {
          relax(xs.first + 2 * (member % xs.count), ys.first + 2 * (member / xs.count), over_relaxation);
        });
      }
    }
  }

  /// The even tiles, the odd ones, and the last of an odd number, which may be the first one's neighbour.
  struct Colour {
    int first;
    int count;
  };

  [[nodiscard]] SIM_INLINE Colour colour_along(int axis, int colour) const {
    return colour < 2 ? Colour{colour, tiles[axis] / 2} : Colour{tiles[axis] - 1, tiles[axis] % 2};
  }

  SIM_INLINE void relax(int x, int y, double over_relaxation) const {
    const std::array<int, 3> columns = {wrapped_before(x, tiles[0]), x, wrapped_after(x, tiles[0])};
    const std::array<int, 3> rows = {wrapped_before(y, tiles[1]), y, wrapped_after(y, tiles[1])};
    const std::int64_t tile = index_in(tiles, x, y, 0);
    double residual = f[tile];
    SIM_UNROLL
    for (int point = 0; point < kPoints; ++point)
      residual -= stencils[index_in(tiles, x, y, point)] * u[index_in(tiles, columns[point % 3], rows[point / 3], 0)];
    const double centre = stencils[index_in(tiles, x, y, kPoints / 2)];
    if (centre > 0) u[tile] += over_relaxation * residual / centre;
  }
};

}  // namespace sim::elliptic::tiles
