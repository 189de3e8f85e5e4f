#pragma once

// The GPU's hot loop. The velocity is steady, so a cell's ten weights are too: a thread keeps those of its patch
// (2 columns by Rows) in registers for all steps of a pass, and only the ink goes through shared memory. Blocks are
// persistent, and copy their next tile in while they compute this one.

#include <cuda_pipeline_primitives.h>

#include "kernels/advection/stencil.h"
#include "kernels/advection/stepper.h"

namespace sim::advection {

constexpr int kLanes = kTileWidth / 2;

template <class Real>
struct alignas(2 * sizeof(Real)) Pair {
  Real at[2];
};

template <class Real, int Rows, int Warps>
class TileBlock {
 public:
  static constexpr int kHeight = Rows * Warps;
  static constexpr int kThreads = kLanes * Warps;

  /// A tile's ink with the ring of cells that its first step reads.
  using Window = Pair<Real>[kHeight + 2 * kReach][kLanes + 2];

  struct Shared {
    Window staged[2];  // this tile's and the next's, in turn
    Window spare;
    Pair<Real> u[kHeight][kLanes];  // of the next tile; each thread reads only what it copied
    Pair<Real> v[kHeight][kLanes];
  };

  __device__ TileBlock(const Pass<Real>& pass, Shared& shared, unsigned tiles_across)
      : pass_(pass), shared_(shared), tiling_{{Rows, Warps}, pass.steps}, tiles_across_(tiles_across) {}

  __device__ void run(unsigned tile_count) {
    Corner corner = corner_of(blockIdx.x);
    stage(corner, shared_.staged[0]);
    for (unsigned tile = blockIdx.x, turn = 0; tile < tile_count; tile += gridDim.x, turn ^= 1) {
      __pipeline_wait_prior(0);
      __syncthreads();
      Patch u;
      Patch v;
      for_each_row([&](int r) {
        u[r] = shared_.u[first_row_ + r][lane_];
        v[r] = shared_.v[first_row_ + r][lane_];
      });
      const Directions flow = directions(u, v);
      const Corner next_corner = corner_of(tile + gridDim.x);
      if (tile + gridDim.x < tile_count) stage(next_corner, shared_.staged[turn ^ 1]);
      Patch ink;
      take_steps(u, v, flow, shared_.staged[turn], ink);
      store(corner, ink);
      corner = next_corner;
    }
  }

 private:
  using Patch = Pair<Real>[Rows];
  using PatchWeights = Weights<Real>[Rows][2];

  struct Corner {
    int x;
    int y;
  };

  template <class Body>
  __device__ __forceinline__ static void for_each_row(const Body& body) {
#pragma unroll
    for (int r = 0; r < Rows; ++r) body(r);
  }

  __device__ Corner corner_of(unsigned tile) const {
    return {pass_.moving.x_begin - tiling_.margin() + static_cast<int>(tile % tiles_across_ * tiling_.valid_width()),
            pass_.moving.y_begin - tiling_.margin() + static_cast<int>(tile / tiles_across_ * tiling_.valid_height())};
  }

  // Starts copying a tile to shared memory: by pairs if they are aligned and none wraps, else cell by cell.
  __device__ __forceinline__ void stage(Corner corner, Window& window) {
    const int nx = pass_.moving.nx;
    const int ny = pass_.moving.ny;
    if (nx % 2 == 0 && corner.x >= kReach && corner.y >= kReach && corner.x + kTileWidth + kReach <= nx &&
        corner.y + kHeight + kReach <= ny) {
      stage_with(corner, window, [&](Pair<Real>& to, const Real* field, int x, int y) {
        __pipeline_memcpy_async(&to, field + (std::int64_t{y} * nx + x), sizeof to);
      });
    } else {
      stage_with(corner, window, [&](Pair<Real>& to, const Real* field, int x, int y) {
        const Real* row = field + std::int64_t{wrap(y, ny)} * nx;
        __pipeline_memcpy_async(&to.at[0], row + wrap(x, nx), sizeof(Real));
        __pipeline_memcpy_async(&to.at[1], row + wrap(x + 1, nx), sizeof(Real));
      });
    }
    __pipeline_commit();
  }

  template <class Copy>
  __device__ __forceinline__ void stage_with(Corner corner, Window& window, const Copy& copy) {
    for_each_row([&](int r) {
      const int row = first_row_ + r;
      copy(window[kReach + row][1 + lane_], pass_.ink, corner.x + 2 * lane_, corner.y + row);
      copy(shared_.u[row][lane_], pass_.u, corner.x + 2 * lane_, corner.y + row);
      copy(shared_.v[row][lane_], pass_.v, corner.x + 2 * lane_, corner.y + row);
    });
    const auto copy_ring = [&](int row, int pair) {
      copy(window[row][pair], pass_.ink, corner.x - kReach + 2 * pair, corner.y - kReach + row);
    };
    // The last warps copy the rows above and below, and the first threads the pairs left and right.
    static_assert(Warps >= 2 * kReach && kThreads >= 2 * (kHeight + 2 * kReach));
    const int ring_row = Warps - 1 - static_cast<int>(threadIdx.x / kLanes);
    if (ring_row < 2 * kReach) copy_ring(ring_row < kReach ? ring_row : kHeight + ring_row, 1 + lane_);
    if (threadIdx.x < 2 * (kHeight + 2 * kReach)) copy_ring(threadIdx.x / 2, threadIdx.x % 2 * (kLanes + 1));
  }

  __device__ static int sign_word(float value) { return __float_as_int(value); }
  __device__ static int sign_word(double value) { return __double2hiint(value); }

  // Of the whole warp, so that it does not diverge.
  __device__ __forceinline__ static Directions directions(const Patch& u, const Patch& v) {
    const auto signs = [](const Patch& speed) {
      int any = 0;
      int all = -1;
      for_each_row([&](int r) {
        any |= sign_word(speed[r].at[0]) | sign_word(speed[r].at[1]);
        all &= sign_word(speed[r].at[0]) & sign_word(speed[r].at[1]);
      });
      return int2{__any_sync(~0U, all >= 0), __any_sync(~0U, any < 0)};
    };
    const int2 x = signs(u);
    const int2 y = signs(v);
    return {x.x != 0, x.y != 0, y.x != 0, y.y != 0};
  }

  __device__ __forceinline__ void take_steps(const Patch& u, const Patch& v, Directions flow, Window& window,
                                             Patch& ink) {
    PatchWeights x_weights;
    PatchWeights y_weights;
    for_each_row([&](int r) {
      ink[r] = window[kReach + first_row_ + r][1 + lane_];
#pragma unroll
      for (int c = 0; c < 2; ++c) {
        x_weights[r][c] = cubic_weights(u[r].at[c] * pass_.step_over_dx);
        y_weights[r][c] = cubic_weights(v[r].at[c] * pass_.step_over_dy);
      }
    });
    Window* from = &window;
    Window* to = &shared_.spare;
    for (int step = 0;;) {
      const bool still_valid = first_row_ + Rows > kReach * step && first_row_ < kHeight - kReach * step;
      if (still_valid)
        with_footprint(flow, [&](auto footprint) { update(footprint, x_weights, y_weights, *from, *to, ink); });
      if (++step == pass_.steps) break;
      __syncthreads();
      Window* const written = to;
      to = from;
      from = written;
    }
  }

  template <class Footprint>
  __device__ __forceinline__ void update(Footprint footprint, const PatchWeights& x_weights,
                                         const PatchWeights& y_weights, const Window& from, Window& to,
                                         Patch& ink) const {
    Pair<Real> near[Rows + 2 * kReach][3];  // the compiler drops those outside the footprint
#pragma unroll
    for (int r = 0; r < Rows + 2 * kReach; ++r) {
      const bool own = r >= kReach && r < Rows + kReach;
      near[r][0] = from[first_row_ + r][lane_];
      near[r][1] = own ? ink[r - kReach] : from[first_row_ + r][lane_ + 1];
      near[r][2] = from[first_row_ + r][lane_ + 2];
    }
    for_each_row([&](int r) {
#pragma unroll
      for (int c = 0; c < 2; ++c) {
        ink[r].at[c] = interpolate(footprint, x_weights[r][c], y_weights[r][c],
                                   [&](int i, int j) { return near[r + j][(c + i) / 2].at[(c + i) % 2]; });
      }
    });
    for_each_row([&](int r) { to[kReach + first_row_ + r][1 + lane_] = ink[r]; });
  }

  __device__ __forceinline__ void store(Corner corner, const Patch& ink) const {
    const Region& moving = pass_.moving;
    const int margin = tiling_.margin();
    const int x = corner.x + 2 * lane_;
    if (2 * lane_ < margin || 2 * lane_ >= kTileWidth - margin || x >= moving.x_end) return;
    const int end_row = min(kHeight - margin, moving.y_end - corner.y);
    Real* const first = pass_.next + (std::int64_t{corner.y + first_row_} * moving.nx + x);
    const auto store_rows = [&](const auto& put) {
      for_each_row([&](int r) {
        if (first_row_ + r < margin || first_row_ + r >= end_row) return;
        put(first + std::int64_t{r} * moving.nx, Pair<Real>{{settle_zero(ink[r].at[0]), settle_zero(ink[r].at[1])}});
      });
    };
    if (moving.nx % 2 == 0) {
      store_rows([](Real* to, Pair<Real> pair) { *reinterpret_cast<Pair<Real>*>(to) = pair; });
    } else {
      store_rows([&](Real* to, Pair<Real> pair) {
        to[0] = pair.at[0];
        if (x + 1 < moving.x_end) to[1] = pair.at[1];
      });
    }
  }

  const Pass<Real>& pass_;
  Shared& shared_;
  const Tiling tiling_;
  const unsigned tiles_across_;
  const int lane_ = threadIdx.x % kLanes;
  const int first_row_ = threadIdx.x / kLanes * Rows;
};

template <class Real, int Rows, int Warps>
__global__ __launch_bounds__(kLanes* Warps, 1) void advance_tiles(const __grid_constant__ Pass<Real> pass,
                                                                  unsigned tiles_across, unsigned tile_count) {
  using Block = TileBlock<Real, Rows, Warps>;
  extern __shared__ __align__(16) std::byte shared_memory[];
  Block(pass, *reinterpret_cast<typename Block::Shared*>(shared_memory), tiles_across).run(tile_count);
}

}  // namespace sim::advection
