#pragma once

// For grids that do not fit the card's registers. A block goes up a strip, whose bands its warps take in rotation.
// Each band is a turn behind the one before: it spends a turn loading, then a step a turn, and a turn storing. So only
// the ends and sides of a strip are computed twice, and at any time some warps compute while others move data.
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
      : pass_(pass), shared_(shared), place_(pass.moving, cover), margin_(cover.y_margin) {}

  __device__ void run() {
    const int first = place_.y_begin - margin_;
    const int end = place_.y_end + margin_;
    // The block ends with the last band that it owns, which leaves those of the margin above with fewer steps.
    int turns_left = divide_up(place_.y_end - first, kBandRows) + Warps - 1;
    int y = first + warp_ * kBandRows;
    stage(y);
    rest(warp_);
    for (turns_left -= warp_; y < end; y += Warps * kBandRows, turns_left -= Warps) {
      Cells patch;
      load(patch, y + Warps * kBandRows < end, y);
      const int steps = min(pass_.steps, turns_left - 2);
      with_footprint(patch.flow(), [&](auto footprint) { take_steps(patch, footprint, steps); });
      place_.store(patch.ink, y, pass_.next);
      rest(min(Warps, turns_left) - 2 - steps);
    }
    __pipeline_wait_prior(0);
    rest(turns_left);
  }

 private:
  __device__ static void end_turn() { meet<Warps>(); }

  __device__ static void rest(int turns) {
#pragma unroll 1
    for (; turns > 0; --turns) end_turn();
  }

  __device__ __forceinline__ void stage(int y) {
    place_.gather(y, [&](int r, int c, std::int64_t cell, auto values) {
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
  __device__ __forceinline__ void load(Cells& patch, bool more, int y) {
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
    if (more) stage(y + Warps * kBandRows);
  }

  template <class Footprint>
  __device__ __forceinline__ void take_steps(Cells& patch, Footprint footprint, int steps) {
    const auto& before = shared_.shown[(warp_ + Warps - 1) % Warps];
    const auto& after = shared_.shown[(warp_ + 1) % Warps];
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      const int parity = step & 1;
      patch.step(footprint, before[parity], after[parity], shared_.shown[warp_][parity ^ 1], end_turn);
    }
  }

  const Pass<Real>& pass_;
  Shared& shared_;
  const Place<Real, Columns> place_;
  const int margin_;
  const int warp_ = warp_index();
};

template <class Real, int Columns, int Warps>
__global__ __launch_bounds__(kLanes* Warps, 1) void advance_strips(const __grid_constant__ Pass<Real> pass,
                                                                   Cover cover) {
  using Block = StripBlock<Real, Columns, Warps>;
  extern __shared__ __align__(16) std::byte shared_memory[];
  Block(pass, cover, *reinterpret_cast<typename Block::Shared*>(shared_memory)).run();
}

}  // namespace sim::advection
