#pragma once

// For grids whose weights all fit the card's registers, where a launch would cost more than the steps that it takes.
// A block keeps one tile for the whole pass. After each round of a few steps, it posts its ink and collects its margin.
//
// Every posted word carries the number of its round, so a reader waits for the value itself, with no fence and no
// barrier across the grid. Two boxes a cell are enough: tiles that read each other are never two rounds apart.

#include <cuda/atomic>

#include "kernels/advection/patch.cuh"

namespace sim::advection {

struct Mail {
  std::uint64_t* boxes;  ///< by the round's parity, cell and 32-bit part of a value
  unsigned first_round;  ///< counted over all passes, from 1
};

template <class Real, int Columns, int Warps>
class ResidentBlock {
 public:
  using Cells = Patch<Real, Columns>;

  struct Shared {
    typename Cells::Band shown[2][Warps];  // by the parity of the step
  };

  __device__ ResidentBlock(const Pass<Real>& pass, const Cover& cover, const Mail& mail, Shared& shared)
      : pass_(pass),
        mail_(mail),
        shared_(shared),
        place_(pass.moving, cover),
        steps_a_round_(cover.y_margin / kReach),
        y_(place_.y_begin - cover.y_margin + warp_ * kBandRows) {
    const Region& moving = pass.moving;
    const int left = static_cast<int>(blockIdx.x % cover.across) * cover.width;
    const auto outside = [](int index, int begin, int end) { return max(max(begin - index, index + 1 - end), 0); };
    for_cells([&](int r, int c, unsigned bit) {
      const int x = place_.x() + c;
      const int distance = max(outside(x, max(left, moving.x_begin), min(left + cover.width, moving.x_end)),
                               outside(y_ + r, place_.y_begin, place_.y_end));
      rows_[r] = wrapped(y_ + r, moving.ny) * moving.nx;
      columns_[c] = wrapped(x, moving.nx);
      if (distance == 0) owned_ |= bit;
      if (distance > 0 && distance <= cover.y_margin && moving.contains(cell(r, c))) awaited_ |= bit;
    });
  }

  __device__ void run() {
    typename Cells::Rows speed;
    load(pass_.u, speed);
    patch_.weigh_x(speed, pass_.step_over_dx);
    load(pass_.v, speed);
    patch_.weigh_y(speed, pass_.step_over_dy);
    load(pass_.ink, patch_.ink);
    with_footprint(patch_.flow(), [&](auto footprint) {
      unsigned round = mail_.first_round;
#pragma unroll 1
      for (int left = pass_.steps;; ++round) {
        take_steps(min(steps_a_round_, left), footprint);
        if ((left -= steps_a_round_) <= 0) return;
        post(round);
        collect(round);
      }
    });
    place_.store(patch_.ink, y_, pass_.next);
  }

 private:
  static constexpr int kWords = sizeof(Real) / sizeof(unsigned);
  using Words = Pack<unsigned, kWords>;

  template <class Body>
  __device__ __forceinline__ static void for_cells(const Body& body) {
    unrolled<kBandRows * Columns>([&](int index) { body(index / Columns, index % Columns, 1U << index); });
  }

  [[nodiscard]] __device__ int cell(int r, int c) const { return rows_[r] + columns_[c]; }

  [[nodiscard]] __device__ auto box(unsigned round, int r, int c, int word) const {
    const int first = round % 2 == 0 ? 0 : pass_.moving.nx * pass_.moving.ny;
    return cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device>(
        mail_.boxes[(first + cell(r, c)) * kWords + word]);
  }

  __device__ __forceinline__ void load(const Real* field, typename Cells::Rows& rows) const {
    for_cells([&](int r, int c, unsigned /*bit*/) { rows[r].at[c] = field[cell(r, c)]; });
  }

  __device__ __forceinline__ void post(unsigned round) const {
    for_cells([&](int r, int c, unsigned bit) {
      const auto words = __builtin_bit_cast(Words, patch_.ink[r].at[c]);
      if ((owned_ & bit) == 0) return;
      unrolled<kWords>([&](int word) {
        box(round, r, c, word).store(std::uint64_t{round} << 32 | words.at[word], cuda::memory_order_relaxed);
      });
    });
  }

  // What is neither owned nor awaited stands still, or is too far off to matter.
  __device__ __forceinline__ void collect(unsigned round) {
    for_cells([&](int r, int c, unsigned bit) {
      if (((owned_ | awaited_) & bit) == 0) patch_.ink[r].at[c] = pass_.ink[cell(r, c)];
    });
    for (bool late = true; late;) {
      std::uint64_t letters[kBandRows][Columns][kWords];
      for_cells([&](int r, int c, unsigned bit) {
        unrolled<kWords>([&](int word) {
          letters[r][c][word] = (awaited_ & bit) != 0 ? box(round, r, c, word).load(cuda::memory_order_relaxed)
                                                      : std::uint64_t{round} << 32;
        });
      });
      bool missing = false;
      for_cells([&](int r, int c, unsigned bit) {
        Words words;
        unrolled<kWords>([&](int word) {
          words.at[word] = static_cast<unsigned>(letters[r][c][word]);
          missing |= letters[r][c][word] >> 32 != round;
        });
        if ((awaited_ & bit) != 0) patch_.ink[r].at[c] = __builtin_bit_cast(Real, words);
      });
      late = __any_sync(~0U, missing);
    }
  }

  template <class Footprint>
  __device__ __forceinline__ void take_steps(int steps, Footprint footprint) {
    patch_.show(shared_.shown[parity_][warp_]);
    const int rows_from_tile = max(place_.y_begin - (y_ + kBandRows - 1), y_ - (place_.y_end - 1));
#pragma unroll 1
    for (int step = steps - 1; step >= 0; --step, parity_ ^= 1) {
      meet<Warps>();
      if (rows_from_tile > kReach * step) continue;
      const auto& shown = shared_.shown[parity_];
      patch_.step(footprint, shown[max(warp_ - 1, 0)], shown[min(warp_ + 1, Warps - 1)],
                  shared_.shown[parity_ ^ 1][warp_], [] {});
    }
  }

  const Pass<Real>& pass_;
  const Mail& mail_;
  Shared& shared_;
  const Place<Real, Columns> place_;
  const int steps_a_round_;
  const int warp_ = warp_index();
  const int y_;
  int rows_[kBandRows];  // where each starts
  int columns_[Columns];
  unsigned owned_ = 0;  // a bit a cell
  unsigned awaited_ = 0;
  int parity_ = 0;
  Cells patch_;
};

/// All its blocks must be on the card at once.
template <class Real, int Columns, int Warps>
__global__ __launch_bounds__(kLanes* Warps, 1) void advance_resident(const __grid_constant__ Pass<Real> pass,
                                                                     Cover cover, const __grid_constant__ Mail mail) {
  using Block = ResidentBlock<Real, Columns, Warps>;
  extern __shared__ __align__(16) std::byte shared_memory[];
  Block(pass, cover, mail, *reinterpret_cast<typename Block::Shared*>(shared_memory)).run();
}

}  // namespace sim::advection
