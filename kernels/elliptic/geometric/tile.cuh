#pragma once

// A thread holds a patch of 2 x 1 or 2 x 2 cells, through all the planes of the pipeline, in registers. In one step all
// half-sweeps fall on the same cells of the patch, and their neighbours rest. So x needs only shuffles, and rows one
// barrier a step. In two dimensions a tile is a single warp, which needs no barrier.

#include "kernels/elliptic/geometric/passes.h"

namespace sim::elliptic::geometric {

constexpr int kLanes = 32;
constexpr int kTileWidth = 2 * kLanes;
template <int kAxes>
constexpr int kWarps = kAxes == 3 ? 16 : 4;  // of a block
template <int kAxes>
constexpr int kTilesABlock = kAxes == 3 ? 1 : kWarps<2>;
constexpr int kTileRows = 2 * kWarps<3>;

struct Tiling {
  int across;  ///< tiles along x
  int down;    ///< along the rows
  int planes;  ///< of a tile, even
  int count;
};

/// What each warp shows the two beside it, by step parity, slot and row of the patch.
using Edges = float[2][kHalfSweeps + 2][2][kWarps<3>][kLanes];

/// A thread's place in its tile, and what it shares with its neighbours.
template <int kAxes, Way kWay>
struct Patch {
  static constexpr int kRows = kAxes - 1;
  static constexpr int kLag = kWay == Way::kDown ? kHalfSweeps + 1 : kHalfSweeps;
  using Plane = float[kRows][2];

  __device__ Patch(const Pass& pass, const Tiling& tiling, int tile, Edges* shared) : edges(shared) {
    const int halo = pass.halo();
    const int in_x = 2 * threadIdx.x;
    const int in_rows = 2 * threadIdx.y;
    x = tile % tiling.across * (kTileWidth - 2 * halo) + in_x - halo;
    y = kAxes == 3 ? tile / tiling.across % tiling.down * (kTileRows - 2 * halo) + in_rows - halo : 0;
    first = tile / (tiling.across * tiling.down) * tiling.planes;
    end = min(first + tiling.planes, pass.level.cells[2]);
    inner = (kAxes == 2 || (in_rows >= halo && in_rows < kTileRows - halo)) && in_x >= halo && in_x < kTileWidth - halo;
  }

  template <class Body>
  __device__ static void for_cells(const Body& body) {
#pragma unroll
    for (int cell = 0; cell < 2 * kRows; ++cell) body(cell / 2, cell % 2);
  }

  /// The cell of row j that the half-sweeps of a step work on.
  __device__ static constexpr int active(int parity, int j) { return (parity + j + 1) % 2; }

  /// Around a cell of the plane that is `lag` behind; `u(lag)` is a Plane. At the rim of a tile the neighbours are
  /// wrong, which spoils only the halo.
  template <int kParity, class Planes>
  [[nodiscard]] __device__ Star star(const Planes& u, int lag, int j, int i) const {
    const float beside = u(lag)[j][1 - i];
    const float beyond = i == 0 ? __shfl_up_sync(~0U, beside, 1) : __shfl_down_sync(~0U, beside, 1);
    Star around{u(lag)[j][i],     i == 0 ? beyond : beside, i == 0 ? beside : beyond, 0, 0,
                u(lag + 1)[j][i], u(lag - 1)[j][i]};
    if constexpr (kAxes == 3) {
      const int slot = i == active(kParity, j) ? lag - 1 : lag;
      const int warp = (threadIdx.y + (j == 0 ? kWarps<3> - 1 : 1)) % kWarps<3>;
      const float shown = (*edges)[1 - kParity][slot][1 - j][warp][threadIdx.x];
      around.row_before = j == 0 ? shown : u(lag)[0][i];
      around.row_after = j == 0 ? u(lag)[1][i] : shown;
    }
    return around;
  }

  /// Ends a step. Slot k has what will be k + 1 planes behind in the next. The residual also needs the resting cells.
  template <int kParity, class Planes>
  __device__ void show_edges(const Planes& u) const {
    if constexpr (kAxes == 3) {
#pragma unroll
      for (int j = 0; j < kRows; ++j) {
        const int i = active(kParity, j);
#pragma unroll
        for (int slot = 0; slot < kLag; ++slot) (*edges)[kParity][slot][j][threadIdx.y][threadIdx.x] = u(slot)[j][i];
        if (kWay == Way::kDown) (*edges)[kParity][kLag][j][threadIdx.y][threadIdx.x] = u(kHalfSweeps)[j][1 - i];
      }
      __syncthreads();
    }
  }

  Edges* edges;
  int x, y;        ///< unwrapped
  int first, end;  ///< the planes that the tile owns
  bool inner;      ///< not in the tile's halo
};

}  // namespace sim::elliptic::geometric
