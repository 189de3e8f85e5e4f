#pragma once

#include <utility>

#include "kernels/elliptic/geometric/tile.cuh"

namespace sim::elliptic::geometric {

/// A pass over a regular level, in a third of GeneralPipeline's instructions. All cells have the same couplings there,
/// to ghosts that hold zero, and walls change only the diagonal. `kFull` is for a pass with all its arrays: down from
/// a guess, or up into a Correction.
template <int kAxes, Way kWay, bool kFull>
class RegularPipeline {
 public:
  static constexpr int kBlocksAtOnce = kAxes == 3 ? 1 : kWay == Way::kUp ? 4 : 5;

  __device__ RegularPipeline(const Pass& pass, const Tiling& tiling, int tile, Edges* edges)
      : pass_(pass), level_(pass.level), patch_(pass, tiling, tile, edges) {
    const Link* const columns = level_.links[0] + min(patch_.x, level_.cells[0] + kGhosts - 2);
    const Link* const rows = level_.links[1] + min(patch_.y, level_.cells[1] + kGhosts - 2);
    exists_ = columns->cell >= 0 && rows->cell >= 0;
    owned_ = patch_.inner && patch_.x < level_.cells[0] && patch_.y < level_.cells[1];
    offset_ = exists_ ? rows->cell * level_.cells[0] + columns->cell : 0;
    Own::for_cells([&](int j, int i) {
      along_x_[i] = columns[i];
      along_rows_[j] = rows[j];
      extra_[j][i] = level_.absorption + extra_of(columns[i], 0) + (kAxes == 3 ? extra_of(rows[j], 1) : 0);
      gain_[j][i] = gain_with(extra_[j][i], true);
    });
  }

  __device__ void run() {
    int plane = patch_.first - pass_.halo();
    fetch_first(plane, std::make_integer_sequence<int, kAhead>());
    for (;; plane += kRing) {
      const bool inside = plane - kLag >= 2 && plane + kRing + kAhead + 2 <= level_.cells[2];
      if (!(inside ? turn<false>(plane) : turn<true>(plane))) return;
    }
  }

 private:
  using Own = Patch<kAxes, kWay>;
  using Plane = typename Own::Plane;

  static constexpr int kRows = Own::kRows;
  static constexpr int kLag = Own::kLag;
  static constexpr bool kUp = kWay == Way::kUp;
  static constexpr bool kReadsU = kUp || kFull;
  // So many planes' loads are in flight: enough to fill the memory's pipes.
  static constexpr int kAhead = kAxes == 2 ? (kUp ? 2 : 5) : (kUp ? 1 : 3);
  static constexpr int kPrefetched = 4;  // planes ahead, into L2; in three dimensions that only slows the pass
  // Planes keep their registers, and the loop is unrolled until the names come round.
  static constexpr int kRing = (kLag + 2 + kAhead + 1) / 2 * 2;

  /// The coarse values for one plane of a patch.
  struct Coarse {
    float parent, other_plane;
    float other_x[2];
    float other_row[2];  ///< as in Taps: by row in three dimensions, and by x in two
  };

  __device__ static constexpr int slot(int index) { return (index + kRing) % kRing; }

  [[nodiscard]] __device__ float extra_of(const Link& link, int axis) const {
    return (link.low - level_.couplings[axis]) + (link.high - level_.couplings[axis]);
  }

  [[nodiscard]] __device__ float gain_with(float extra, bool plane_exists) const {
    const auto& [x, rows, planes] = level_.couplings;
    const float gain = __fdividef(level_.over_relaxation, extra + 2 * (x + rows + planes));
    return exists_ && plane_exists ? gain : 0;
  }

  // Away from the ends, nothing need be looked up.
  template <bool kNearEnd>
  [[nodiscard]] __device__ Link link_of(int plane, int parity) const {
    if constexpr (kNearEnd) return level_.links[2][plane];
    const float coupling = level_.couplings[2];
    __builtin_assume(plane >= 0);
    return {coupling, coupling, 0.5F, plane, 0.75F, 0.25F, plane / 2, plane / 2 + 2 * parity - 1};
  }

  [[nodiscard]] __device__ bool owns(int plane) const { return owned_ && plane >= patch_.first && plane < patch_.end; }

  [[nodiscard]] __device__ std::int64_t start_of(int plane) const {
    return std::int64_t{plane} * (level_.cells[0] * level_.cells[1]) + offset_;
  }

  template <int... kSlots>
  __device__ void fetch_first(int plane, std::integer_sequence<int, kSlots...> /*slots*/) {
    (fetch<true, kSlots>(plane + kSlots), ...);
  }

  // Returns whether the tile goes on.
  template <bool kNearEnd, int kSlot = 0>
  __device__ bool turn(int plane) {
    if (plane + kSlot >= patch_.end + kLag) return false;
    // A block's tiles lie side by side, and memory serves them faster in step. PTX counts a warp that has left as here.
    if constexpr (kAxes == 2) asm volatile("barrier.sync 1;");
    step<kNearEnd, kSlot>(plane + kSlot);
    step<kNearEnd, kSlot + 1>(plane + kSlot + 1);
    if constexpr (kSlot + 2 < kRing) return turn<kNearEnd, kSlot + 2>(plane);
    return true;
  }

  template <bool kNearEnd, int kSlot>
  __device__ void step(int plane) {
    const auto u = [this](int lag) -> const Plane& { return u_[slot(kSlot - lag)]; };
    take_fetched<kNearEnd, kSlot>(plane);
    fetch<kNearEnd, kSlot + kAhead>(plane + kAhead);
    if constexpr (kUp && kAxes == 2) prefetch<kSlot % 2>(plane + kPrefetched);
    if constexpr (kUp && kFull) fetch_corrected<kSlot + kAhead>(plane + kAhead - kHalfSweeps);
#pragma unroll
    for (int lag = 1; lag <= kHalfSweeps; ++lag) relax<kNearEnd, kSlot>(u, lag, plane - lag);
    if (owns(plane - kHalfSweeps)) store(plane - kHalfSweeps, u(kHalfSweeps), before_[kSlot]);
    if constexpr (!kUp) restrict_residual<kNearEnd, kSlot>(u, plane - kLag);
    patch_.template show_edges<kSlot % 2>(u);
  }

  template <int kParity>
  __device__ void prefetch(int plane) const {
    const auto touch = [](const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); };
    if (!owns(plane)) return;
#pragma unroll
    for (int j = 0; j < kRows; ++j) {
      touch(pass_.f + start_of(plane) + j * level_.cells[0]);
      touch(pass_.u_in + start_of(plane) + j * level_.cells[0]);
    }
    if (kParity == 0) touch(pass_.coarse + index_in(level_.coarse_cells(), patch_.x / 2, patch_.y / 2, plane / 2));
  }

  __device__ void load(const float* from, Plane& to) const {
#pragma unroll
    for (int j = 0; j < kRows; ++j) {
      const float2 pair = __ldg(reinterpret_cast<const float2*>(from + j * level_.cells[0]));
      to[j][0] = pair.x;
      to[j][1] = pair.y;
    }
  }

  template <bool kNearEnd, int kSlot>
  __device__ void fetch(int plane) {
    const Link link = link_of<kNearEnd>(plane, kSlot % 2);
    const std::int64_t start = start_of(kNearEnd ? max(link.cell, 0) : link.cell);
    load(pass_.f + start, f_[slot(kSlot)]);
    if constexpr (kReadsU) load(pass_.u_in + start, u_[slot(kSlot)]);
    if constexpr (kUp) {
      const int width = level_.cells[0] / 2;
      const std::int64_t area = width * (kAxes == 3 ? level_.cells[1] / 2 : 1);
      const float* const own = pass_.coarse + link.parent * area;
      const float* const other = pass_.coarse + link.other * area;
      const int row = kAxes == 3 ? along_rows_[0].parent * width : 0;
      Coarse& coarse = coarse_[slot(kSlot)];
      coarse.parent = __ldg(own + (row + along_x_[0].parent));
      coarse.other_plane = __ldg(other + (row + along_x_[0].parent));
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        coarse.other_x[i] = __ldg(own + (row + along_x_[i].other));
        coarse.other_row[i] = kAxes == 3 ? __ldg(own + (along_rows_[i % kRows].other * width + along_x_[0].parent))
                                         : __ldg(other + along_x_[i].other);
      }
    }
  }

  // interpolate(), with its roundings spelt out: they must be the same near an end and away from it.
  [[nodiscard]] __device__ float correction_at(int j, int i, const Link& plane, const Coarse& coarse) const {
    const auto blend = [](const Link& link, float parent, float other) {
      return fmaf(link.parent_weight, parent, __fmul_rn(link.other_weight, other));
    };
    const float along_x = blend(along_x_[i], coarse.parent, coarse.other_x[i]);
    if constexpr (kAxes == 2) return blend(plane, along_x, blend(along_x_[i], coarse.other_plane, coarse.other_row[i]));
    return fmaf(-2, coarse.parent, along_x + blend(plane, coarse.parent, coarse.other_plane)) +
           blend(along_rows_[j], coarse.parent, coarse.other_row[j]);
  }

  template <bool kNearEnd, int kSlot>
  __device__ void take_fetched(int plane) {
    const Link link = link_of<kNearEnd>(plane, kSlot % 2);
    const bool real = kReadsU && exists_ && (!kNearEnd || link.cell >= 0);
    Own::for_cells([&](int j, int i) {
      float& own = u_[kSlot][j][i];
      if constexpr (kUp) {
        own += correction_at(j, i, link, coarse_[kSlot]);
      }
      own = real ? own : 0;
    });
  }

  template <bool kNearEnd, int kSlot, class Planes>
  __device__ void relax(const Planes& u, int lag, int plane) {
    const Link link = link_of<kNearEnd>(plane, 0);
#pragma unroll
    for (int j = 0; j < kRows; ++j) {
      const int i = Own::active(kSlot % 2, j);
      const float gain = kNearEnd ? gain_with(extra_[j][i] + extra_of(link, 2), link.cell >= 0) : gain_[j][i];
      float& own = u_[slot(kSlot - lag)][j][i];
      float sum = f_[slot(kSlot - lag)][j][i];
      if (!kReadsU && lag == 1) {
        own = __fmul_rn(gain, sum);
        continue;
      }
      const Star around = patch_.template star<kSlot % 2>(u, lag, j, i);
      sum = fmaf(level_.couplings[0], around.left + around.right, sum);
      if (kAxes == 3) sum = fmaf(level_.couplings[1], around.row_before + around.row_after, sum);
      sum = fmaf(level_.couplings[2], around.plane_before + around.plane_after, sum);
      own = fmaf(gain, sum, (1 - level_.over_relaxation) * own);
    }
  }

  [[nodiscard]] __device__ double2* corrected(int plane, int j) const {
    return reinterpret_cast<double2*>(pass_.correction.x + start_of(plane) + j * level_.cells[0]);
  }

  template <int kSlot>
  __device__ void fetch_corrected(int plane) {
    const bool needed = owns(plane) && !pass_.correction.onto_zero;
#pragma unroll
    for (int j = 0; j < kRows; ++j) before_[slot(kSlot)][j] = needed ? __ldcs(corrected(plane, j)) : double2{};
  }

  __device__ void store(int plane, const Plane& u, const double2 (&before)[kRows]) const {
#pragma unroll
    for (int j = 0; j < kRows; ++j) {
      if constexpr (kUp && kFull) {
        const double factor = pass_.correction.factor;
        __stcs(corrected(plane, j),
               double2{fma(factor, double{u[j][0]}, before[j].x), fma(factor, double{u[j][1]}, before[j].y)});
      } else {
        *reinterpret_cast<float2*>(pass_.u_out + start_of(plane) + j * level_.cells[0]) = {u[j][0], u[j][1]};
      }
    }
  }

  // It takes differences first, so that a large smooth guess costs no digits.
  template <bool kNearEnd, int kSlot, class Planes>
  __device__ void restrict_residual(const Planes& u, int plane) {
    constexpr bool kSecond = (kSlot + kLag) % 2 == 1;
    const float extra = kNearEnd ? extra_of(link_of<true>(plane, 0), 2) : 0;
    if (!kSecond) sum_ = 0;
    Own::for_cells([&](int j, int i) {
      const Star around = patch_.template star<kSlot % 2>(u, kLag, j, i);
      const auto bend = [&](float low, float high) { return (low - around.own) + (high - around.own); };
      float residual =
          fmaf(kNearEnd ? -(extra_[j][i] + extra) : -extra_[j][i], around.own, f_[slot(kSlot - kLag)][j][i]);
      residual = fmaf(level_.couplings[0], bend(around.left, around.right), residual);
      if (kAxes == 3) residual = fmaf(level_.couplings[1], bend(around.row_before, around.row_after), residual);
      sum_ += fmaf(level_.couplings[2], bend(around.plane_before, around.plane_after), residual);
    });
    if (kSecond && owns(plane))
      pass_.coarse[index_in(level_.coarse_cells(), patch_.x / 2, patch_.y / 2, plane / 2)] = sum_ / (1 << kAxes);
  }

  const Pass& pass_;
  const Level& level_;
  Own patch_;
  bool exists_;  // not beyond a wall
  bool owned_;
  int offset_;  // within a plane
  Link along_x_[2];
  Link along_rows_[kRows];
  Plane extra_;  // what absorption and walls add to the diagonal
  Plane gain_;

  Plane u_[kRing] = {};
  Plane f_[kRing] = {};
  Coarse coarse_[kRing];
  double2 before_[kRing][kRows] = {};  // of the Correction
  float sum_ = 0;
};

}  // namespace sim::elliptic::geometric
