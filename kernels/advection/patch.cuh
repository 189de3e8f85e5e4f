#pragma once

// What both of the GPU's kernels compute with. The velocity is steady, so a cell's ten weights are too: a thread keeps
// those of its patch in registers for many steps. The patches of a warp make a band. Ink passes along a band by
// shuffles, and between bands through shared memory.
//
// At the rim of a tile the neighbours are wrong, which spoils only the margin.

#include "kernels/advection/stencil.h"
#include "kernels/advection/stepper.h"

namespace sim::advection {

template <class Real, int Count>
struct alignas(Count * sizeof(Real)) Pack {
  Real at[Count];
};

template <int Count, class Body>
__device__ __forceinline__ void unrolled(const Body& body) {
#pragma unroll
  for (int index = 0; index < Count; ++index) body(index);
}

__device__ __forceinline__ int lane_index() { return threadIdx.x % kLanes; }

/// By a shuffle, from which the compiler learns that the warp stays together.
__device__ __forceinline__ int warp_index() { return __shfl_sync(~0U, threadIdx.x / kLanes, 0); }

/// A barrier for the block. Warps come to it from different places in the code, which __syncthreads does not allow.
template <int Warps>
__device__ __forceinline__ void meet(int zero = 0) {
  asm volatile("barrier.sync %0, %1;" ::"r"(1 + zero), "n"(Warps * kLanes) : "memory");
}

/// Where a thread's columns of a tile lie in the grid.
template <class Real, int Columns>
class Place {
 public:
  using Row = Pack<Real, Columns>;

  __device__ Place(const Region& moving, const Cover& cover) : moving_(moving) {
    const int own = Columns * lane_index();
    x_ = static_cast<int>(blockIdx.x % cover.across) * cover.width - cover.x_margin + own;
    if (own < cover.x_margin || own >= cover.x_margin + cover.width) owns_ = false;
    wrapped_x_ = wrap(x_, moving.nx);
    y_begin = moving.y_begin + static_cast<int>(blockIdx.x / cover.across) * cover.height;
    y_end = min(y_begin + cover.height, moving.y_end);
  }

  /// Calls `copy(row, column, cell, values)` to cover the patch from row `y`, both axes taken as periodic. `values` is
  /// of the type to copy: whole rows where they are aligned.
  template <class Copy>
  __device__ __forceinline__ void gather(int y, const Copy& copy) const {
    if (y < 0 || y >= moving_.ny) y = wrap(y, moving_.ny);
    const auto by_rows = [&](const auto& copy_row) {
      unrolled<kBandRows>([&](int r) {
        copy_row(r, std::int64_t{y} * moving_.nx);
        y = y + 1 == moving_.ny ? 0 : y + 1;
      });
    };
    if (aligned()) return by_rows([&](int r, std::int64_t row) { copy(r, 0, row + wrapped_x_, Row{}); });
    by_rows([&](int r, std::int64_t row) {
      unrolled<Columns>([&](int c) {
        copy(r, c, row + (wrapped_x_ + c - (wrapped_x_ + c < moving_.nx ? 0 : moving_.nx)), Pack<Real, 1>{});
      });
    });
  }

  /// Writes what is valid of the patch from row `y`.
  __device__ __forceinline__ void store(const Row (&ink)[kBandRows], int y, Real* field) const {
    if (!owns_) return;
    const bool whole = aligned() && x_ >= moving_.x_begin && x_ + Columns <= moving_.x_end;
    Real* to = field + (std::int64_t{y} * moving_.nx + x_);
    unrolled<kBandRows>([&](int r) {
      Row row;
      unrolled<Columns>([&](int c) { row.at[c] = settle_zero(ink[r].at[c]); });
      if (y + r >= y_begin && y + r < y_end) whole ? void(*reinterpret_cast<Row*>(to) = row) : store_part(row, to);
      to += moving_.nx;
    });
  }

  /// Of its first column, not wrapped.
  [[nodiscard]] __device__ int x() const { return x_; }

  int y_begin;  ///< of the rows that the tile owns
  int y_end;

 private:
  [[nodiscard]] __device__ bool aligned() const { return moving_.nx % Columns == 0; }

  __device__ __forceinline__ void store_part(const Row& row, Real* to) const {
    unrolled<Columns>([&](int c) {
      if (x_ + c >= moving_.x_begin && x_ + c < moving_.x_end) to[c] = row.at[c];
    });
  }

  const Region& moving_;
  int x_;
  int wrapped_x_;
  bool owns_ = true;
};

template <class Real, int Columns>
class Patch {
 public:
  using Row = Pack<Real, Columns>;
  using Rows = Row[kBandRows];
  /// A band in shared memory.
  using Band = Row[kBandRows][kLanes];

  Rows ink;

  __device__ __forceinline__ void weigh_x(const Rows& u, Real step_over_dx) {
    weigh(u, step_over_dx, x_, flow_.right, flow_.left);
  }
  __device__ __forceinline__ void weigh_y(const Rows& v, Real step_over_dy) {
    weigh(v, step_over_dy, y_, flow_.up, flow_.down);
  }

  /// A zero that the compiler can only find by doing most of the work on the weights along x.
  [[nodiscard]] __device__ __forceinline__ int zero_after_weighing_x() const {
    int mixed = 0;
    unrolled<kBandRows * Columns>([&](int cell) { mixed ^= sign_word(x_[cell / Columns][cell % Columns].at[3]); });
    return mixed & static_cast<int>(threadIdx.y);
  }

  /// Of the whole warp, so that it does not diverge.
  [[nodiscard]] __device__ Directions flow() const { return flow_; }

  __device__ __forceinline__ void show(Band& band) const {
    unrolled<kBandRows>([&](int r) { band[r][lane_index()] = ink[r]; });
  }

  /// Takes a step, and shows its ink in `out`. It calls `midway` once it has shown the first two rows, and only then
  /// reads the band `after`.
  template <class X, class Y, class Midway>
  __device__ __forceinline__ void step(Footprint<X, Y> footprint, const Band& before, const Band& after, Band& out,
                                       const Midway& midway) {
    Real near[kBandRows + 2 * kReach][Columns + 2 * kReach] = {};  // the compiler drops those outside the footprint
    const auto update = [&](int r) {
      unrolled<Columns>([&](int c) {
        ink[r].at[c] = interpolate(footprint, x_[r][c], y_[r][c], [&](int i, int j) { return near[r + j][c + i]; });
      });
      out[r][lane_index()] = ink[r];
    };
    unrolled<kReach>([&](int r) { read_shown(before[kBandRows - kReach + r], near[r]); });
    unrolled<kBandRows>([&](int r) { read_own(ink[r], near[kReach + r], X{}); });
    unrolled<kReach>(update);
    midway();
    unrolled<kReach>([&](int r) { read_shown(after[r], near[kReach + kBandRows + r]); });
    unrolled<kReach>([&](int r) { update(kReach + r); });
  }

 private:
  static_assert(kBandRows == 2 * kReach && Columns % kReach == 0);

  using PatchWeights = Weights<Real>[kBandRows][Columns];
  using Line = Real[Columns + 2 * kReach];

  __device__ static int sign_word(float value) { return __float_as_int(value); }
  __device__ static int sign_word(double value) { return __double2hiint(value); }

  __device__ __forceinline__ static void weigh(const Rows& speed, Real step_over_spacing, PatchWeights& weights,
                                               bool& forward, bool& backward) {
    int any = 0;
    int all = -1;
    unrolled<kBandRows>([&](int r) {
      unrolled<Columns>([&](int c) {
        weights[r][c] = cubic_weights(speed[r].at[c] * step_over_spacing);
        any |= sign_word(speed[r].at[c]);
        all &= sign_word(speed[r].at[c]);
      });
    });
    forward = __any_sync(~0U, all >= 0);
    backward = __any_sync(~0U, any < 0);
  }

  __device__ __forceinline__ static void read_shown(const Row (&row)[kLanes], Line& line) {
    using Side = Pack<Real, kReach>;
    const int lane = lane_index();
    const Row own = row[lane];
    const Side left = reinterpret_cast<const Side*>(row + max(lane, 1))[-1];
    const Side right = reinterpret_cast<const Side*>(row + min(lane + 1, kLanes - 1))[0];
    unrolled<Columns>([&](int c) { line[kReach + c] = own.at[c]; });
    unrolled<kReach>([&](int c) {
      line[c] = left.at[c];
      line[kReach + Columns + c] = right.at[c];
    });
  }

  template <int First, int End>
  __device__ __forceinline__ static void read_own(const Row& own, Line& line, Taps<First, End> /*taps*/) {
    unrolled<Columns>([&](int c) { line[kReach + c] = own.at[c]; });
    unrolled<kReach>([&](int c) {
      if (c >= First) line[c] = __shfl_up_sync(~0U, own.at[Columns - kReach + c], 1);
      if (kReach + 1 + c < End) line[kReach + Columns + c] = __shfl_down_sync(~0U, own.at[c], 1);
    });
  }

  PatchWeights x_;
  PatchWeights y_;
  Directions flow_;
};

}  // namespace sim::advection
