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

// By a pragma: with the fold of core/unrolled.h, the resident kernel takes a tenth longer.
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

// As predicated instructions, which the compiler would not always choose.
__device__ __forceinline__ void store_if(bool wanted, float* to, const float (&values)[4]) {
  asm volatile("{.reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.v4.f32 [%1], {%2, %3, %4, %5};}" ::"r"(int{wanted}),
               "l"(to), "f"(values[0]), "f"(values[1]), "f"(values[2]), "f"(values[3]));
}
__device__ __forceinline__ void store_if(bool wanted, float* to, const float (&values)[2]) {
  asm volatile("{.reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.v2.f32 [%1], {%2, %3};}" ::"r"(int{wanted}), "l"(to),
               "f"(values[0]), "f"(values[1]));
}
__device__ __forceinline__ void store_if(bool wanted, double* to, const double (&values)[2]) {
  asm volatile("{.reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.v2.f64 [%1], {%2, %3};}" ::"r"(int{wanted}), "l"(to),
               "d"(values[0]), "d"(values[1]));
}

/// Where a thread's columns of a tile lie in the grid.
template <class Real, int Columns>
class Place {
 public:
  using Row = Pack<Real, Columns>;

  __device__ Place(const Region& moving, const Cover& cover) : moving_(moving) {
    const int own = Columns * lane_index();
    x_ = cover.x_first + static_cast<int>(blockIdx.x % cover.across) * cover.width - cover.x_margin + own;
    const bool inner = own >= cover.x_margin && own < cover.x_margin + cover.width;
    unrolled<Columns>(
        [&](int c) { owned_ |= inner && x_ + c >= moving.x_begin && x_ + c < moving.x_end ? 1U << c : 0; });
    wrapped_x_ = wrapped(x_, moving.nx);
    y_begin = moving.y_begin + static_cast<int>(blockIdx.x / cover.across) * cover.height;
    y_end = min(y_begin + cover.height, moving.y_end);
  }

  /// Calls `copy(row, column, cell, values)` to cover the patch from row `y`, both axes taken as periodic. `values` is
  /// of the type to copy: whole rows where they are aligned.
  template <class Copy>
  __device__ __forceinline__ void gather(int y, const Copy& copy) const {
    if (y < 0 || y >= moving_.ny) y = wrapped(y, moving_.ny);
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
    Real* const first = field + (std::int64_t{y} * moving_.nx + x_);
    const auto by_rows = [&](const auto& store_row) {
      unrolled<kBandRows>([&](int r) {
        Row row;
        unrolled<Columns>([&](int c) { row.at[c] = settle_zero(ink[r].at[c]); });
        store_row(row, first + std::int64_t{r} * moving_.nx, y + r >= y_begin && y + r < y_end);
      });
    };
    if (aligned()) {
      // Without branches, as the whole block waits for a warp that stores. A frame cuts a row only in half.
      return by_rows([&](const Row& row, Real* to, bool valid) {
        store_if(valid && owned_ == kAll, to, row.at);
        if constexpr (Columns > kReach) {
          store_if(valid && owned_ == kAll >> kReach, to, {row.at[0], row.at[1]});
          store_if(valid && owned_ == kAll - (kAll >> kReach), to + kReach, {row.at[2], row.at[3]});
        }
      });
    }
    by_rows([&](const Row& row, Real* to, bool valid) {
      unrolled<Columns>([&](int c) {
        if (valid && (owned_ >> c & 1) != 0) to[c] = row.at[c];
      });
    });
  }

  /// Of its first column, not wrapped.
  [[nodiscard]] __device__ int x() const { return x_; }

  int y_begin;  ///< of the rows that the tile owns
  int y_end;

 private:
  static constexpr unsigned kAll = (1U << Columns) - 1;

  [[nodiscard]] __device__ bool aligned() const { return moving_.nx % Columns == 0; }

  const Region& moving_;
  int x_;
  int wrapped_x_;
  unsigned owned_ = 0;  // a bit a column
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
    unrolled<Columns>([&](int c) { mixed ^= high_word(x_[0][c].at[3]) ^ high_word(x_[1][c].at[3]); });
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

  __device__ static int high_word(float value) { return __float_as_int(value); }
  __device__ static int high_word(double value) { return __double2hiint(value); }

  __device__ __forceinline__ static void weigh(const Rows& speed, Real step_over_spacing, PatchWeights& weights,
                                               bool& forward, bool& backward) {
    int first = 0;
    int last = 0;
    unrolled<kBandRows>([&](int r) {
      unrolled<Columns>([&](int c) {
        weights[r][c] = cubic_weights(speed[r].at[c] * step_over_spacing);
        first |= high_word(weights[r][c].at[0]);
        last |= high_word(weights[r][c].at[4]);
      });
    });
    // By the weights, so that still cells, as in a frame, go along with either way.
    forward = __any_sync(~0U, (first & INT_MAX) != 0);
    backward = __any_sync(~0U, (last & INT_MAX) != 0);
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
