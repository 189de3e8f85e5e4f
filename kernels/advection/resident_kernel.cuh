#pragma once

// For grids whose weights all fit the card's registers, where a launch would cost more than the steps that it takes.
// A block keeps one tile for the whole pass. After each round of a few steps, blocks exchange ink through the cache.

#include <cooperative_groups.h>

#include "kernels/advection/patch.cuh"

namespace sim::advection {

template <class Real, int Columns, int Warps>
class ResidentBlock {
 public:
  using Cells = Patch<Real, Columns>;

  struct Shared {
    typename Cells::Band shown[2][Warps];  // by the parity of the step
  };

  __device__ ResidentBlock(const Pass<Real>& pass, const Cover& cover, Shared& shared)
      : pass_(pass),
        shared_(shared),
        place_(pass.moving, cover),
        steps_a_round_(cover.y_margin / kReach),
        y_(place_.y_begin - cover.y_margin + warp_ * kBandRows) {}

  __device__ void run() {
    typename Cells::Rows speed;
    load(pass_.u, speed);
    patch_.weigh_x(speed, pass_.step_over_dx);
    load(pass_.v, speed);
    patch_.weigh_y(speed, pass_.step_over_dy);
    // An odd number of rounds ends in `next`.
    const int rounds = divide_up(pass_.steps, steps_a_round_) | 1;
    for (int round = 0; round < rounds; ++round) {
      if (round > 0) cooperative_groups::this_grid().sync();
      load(round % 2 == 0 ? pass_.ink : pass_.next, patch_.ink);
      take_steps(min(steps_a_round_, pass_.steps - round * steps_a_round_));
      place_.store(patch_.ink, y_, round % 2 == 0 ? pass_.next : pass_.ink);
    }
  }

 private:
  __device__ __forceinline__ void load(const Real* field, typename Cells::Rows& rows) const {
    place_.gather(y_, [&]<class Values>(int r, int c, std::int64_t cell, Values values) {
      values = *reinterpret_cast<const Values*>(field + cell);
      unrolled<sizeof values / sizeof(Real)>([&](int i) { rows[r].at[c + i] = values.at[i]; });
    });
  }

  __device__ __forceinline__ void take_steps(int steps) {
    patch_.show(shared_.shown[0][warp_]);
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      __syncthreads();
      const int still_needed = kReach * (steps - 1 - step);
      if (y_ + kBandRows <= place_.y_begin - still_needed || y_ >= place_.y_end + still_needed) continue;
      const auto& shown = shared_.shown[step & 1];
      with_footprint(patch_.flow(), [&](auto footprint) {
        patch_.step(footprint, shown[max(warp_ - 1, 0)], shown[min(warp_ + 1, Warps - 1)],
                    shared_.shown[(step & 1) ^ 1][warp_], [] {});
      });
    }
  }

  const Pass<Real>& pass_;
  Shared& shared_;
  const Place<Real, Columns> place_;
  const int steps_a_round_;
  const int warp_ = warp_index();
  const int y_;
  Cells patch_;
};

template <class Real, int Columns, int Warps>
__global__ __launch_bounds__(kLanes* Warps, 1) void advance_resident(const __grid_constant__ Pass<Real> pass,
                                                                     Cover cover) {
  using Block = ResidentBlock<Real, Columns, Warps>;
  extern __shared__ __align__(16) std::byte shared_memory[];
  Block(pass, cover, *reinterpret_cast<typename Block::Shared*>(shared_memory)).run();
}

}  // namespace sim::advection
