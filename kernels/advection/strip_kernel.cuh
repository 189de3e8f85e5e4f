#pragma once

// For grids that do not fit the card's registers. Their strips are joined end to end into one tape, with margins at the
// joins, and each block goes up an equal length of it. Its warps take the bands in rotation.
//
// Each band is a turn behind the one before: it spends a turn loading, then a step a turn, and a turn storing. So only
// the ends and sides of a length are computed twice, and at any time some warps compute while others move data.
//
// The one barrier of a turn is in the middle of a step. By then a band has shown the two rows that the band before it
// needs, as that one is a step ahead.

#include <cuda_pipeline_primitives.h>

#include "kernels/advection/patch.cuh"

namespace sim::advection {

template <class Real, int Columns, int Warps>
class StripBlock {
 public:
  using Cells = Patch<Real, Columns>;
  using Band = typename Cells::Band;

  struct Shared {
    Band shown[Warps][2];  // by the parity of the step
    Band u[Warps];         // of each warp's next band; a thread reads only what it copied
    Band v[Warps];
    Band ink[Warps];
  };

  __device__ StripBlock(const Pass<Real>& pass, const Cover& cover, Shared& shared)
      : pass_(pass), cover_(cover), shared_(shared) {}

  __device__ void run() {
    const std::int64_t start = std::int64_t{blockIdx.x} * cover_.height;
    const std::int64_t tape = std::int64_t{cover_.across} * cover_.strip_rows(pass_.moving);
    const int rows = min(std::int64_t{cover_.height + 2 * cover_.y_margin}, tape - start);
    int turns_left = rows / kBandRows + Warps - 1 - warp_;
    Spot now(pass_.moving, cover_, start + warp_ * kBandRows);
    Spot next = now;
    wait_for_the_pass_before();
    stage(next);
    rest(warp_);
    for (int row = warp_ * kBandRows; row < rows; row += kRotation, turns_left -= Warps) {
      Cells patch;
      load(patch);
      if (row + kRotation < rows) stage(next.advance(pass_.moving, cover_));
      with_footprint(patch.flow(), [&](auto footprint) { take_steps(patch, footprint); });
      const bool owned = row >= cover_.y_margin && row < cover_.y_margin + cover_.height;
      now.place.store(patch.ink, now.y, pass_.moving.y_begin, owned ? pass_.moving.y_end : 0, pass_.next);
      now.advance(pass_.moving, cover_);
      rest(Warps - 2 - pass_.steps);
    }
    __pipeline_wait_prior(0);
    rest(turns_left);
  }

 private:
  static constexpr int kRotation = Warps * kBandRows;

  /// Where a band of the tape lies in the grid.
  struct Spot {
    int strip;
    int y;
    Place<Real, Columns> place;

    __device__ Spot(const Region& moving, const Cover& cover, std::int64_t row)
        : strip(row / cover.strip_rows(moving)),
          y(moving.y_begin - cover.y_margin + row % cover.strip_rows(moving)),
          place(moving, cover, strip) {}

    __device__ __forceinline__ const Spot& advance(const Region& moving, const Cover& cover) {
      const int rows = cover.strip_rows(moving);
#pragma unroll 1
      for (y += kRotation; y >= moving.y_begin - cover.y_margin + rows; y -= rows) place.move_to(cover, ++strip);
      return *this;
    }
  };

  // Cards from Hopper on start a pass's blocks as those of the one before it end.
  __device__ static void wait_for_the_pass_before() {
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
#endif
  }

  __device__ static void end_turn() { meet<Warps>(); }

  __device__ static void rest(int turns) {
#pragma unroll 1
    for (; turns > 0; --turns) end_turn();
  }

  __device__ __forceinline__ void stage(const Spot& spot) {
    spot.place.gather(spot.y, [&](int r, int c, std::int64_t cell, auto values) {
      __pipeline_memcpy_async(&shared_.u[warp_][r][lane_index()].at[c], pass_.u + cell, sizeof values);
      __pipeline_memcpy_async(&shared_.v[warp_][r][lane_index()].at[c], pass_.v + cell, sizeof values);
      __pipeline_memcpy_async(&shared_.ink[warp_][r][lane_index()].at[c], pass_.ink + cell, sizeof values);
    });
    __pipeline_commit();
  }

  __device__ __forceinline__ static void take(const Band& staged, typename Cells::Rows& rows) {
    unrolled<kBandRows>([&](int r) { rows[r] = staged[r][lane_index()]; });
  }

  // Its work is spread over three turns, so that none is much longer than a step.
  __device__ __forceinline__ void load(Cells& patch) {
    typename Cells::Rows speed;
    __pipeline_wait_prior(0);
    take(shared_.u[warp_], speed);
    patch.weigh_x(speed, pass_.step_over_dx);
    meet<Warps>(patch.zero_after_weighing_x());  // or the compiler would put that work off to the next turn
    take(shared_.v[warp_], speed);
    take(shared_.ink[warp_], patch.ink);
    patch.show(shared_.shown[warp_][0]);
    patch.weigh_y(speed, pass_.step_over_dy);
    end_turn();
  }

  template <class Footprint>
  __device__ __forceinline__ void take_steps(Cells& patch, Footprint footprint) {
    const auto& before = shared_.shown[(warp_ + Warps - 1) % Warps];
    const auto& after = shared_.shown[(warp_ + 1) % Warps];
#pragma unroll 1
    for (int step = 0; step < pass_.steps; ++step) {
      const int parity = step & 1;
      patch.step(footprint, before[parity], after[parity], shared_.shown[warp_][parity ^ 1], end_turn);
    }
  }

  const Pass<Real>& pass_;
  const Cover& cover_;
  Shared& shared_;
  const int warp_ = warp_index();
};

template <class Real, int Columns, int Warps>
__global__ __launch_bounds__(kLanes* Warps, 1) void advance_strips(const __grid_constant__ Pass<Real> pass,
                                                                   const __grid_constant__ Cover cover) {
  using Block = StripBlock<Real, Columns, Warps>;
  extern __shared__ __align__(16) std::byte shared_memory[];
  Block(pass, cover, *reinterpret_cast<typename Block::Shared*>(shared_memory)).run();
}

}  // namespace sim::advection
