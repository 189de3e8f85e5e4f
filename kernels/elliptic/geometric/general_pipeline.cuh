#pragma once

#include "kernels/elliptic/geometric/tile.cuh"

namespace sim::elliptic::geometric {

/// A pass over any level.
template <int kAxes, Way kWay>
class GeneralPipeline {
 public:
  static constexpr int kBlocksAtOnce = 1;

  __device__ GeneralPipeline(const Pass& pass, const Tiling& tiling, int tile, Edges* edges)
      : pass_(pass), patch_(pass, tiling, tile, edges) {
    const Level& level = pass.level;
    Own::for_cells([&](int j, int i) {
      along_x_[i] = level.links[0][min(patch_.x + i, level.cells[0] + kGhosts - 1)];
      along_rows_[j] = level.links[1][min(patch_.y + j, level.cells[1] + kGhosts - 1)];
      const bool exists = along_x_[i].cell >= 0 && along_rows_[j].cell >= 0;
      offset_[j][i] = exists ? along_rows_[j].cell * level.cells[0] + along_x_[i].cell : -1;
      owned_[j][i] = patch_.inner && patch_.x + i < level.cells[0] && patch_.y + j < level.cells[1];
    });
  }

  __device__ void run() {
    int plane = patch_.first - pass_.halo();
    fetch(plane);
    for (; plane < patch_.end + kLag; plane += 2) {
      step<0>(plane);
      step<1>(plane + 1);
    }
  }

 private:
  using Own = Patch<kAxes, kWay>;

  static constexpr int kRows = Own::kRows;
  static constexpr int kLag = Own::kLag;

  [[nodiscard]] __device__ auto by_lag() const {
    return [this](int lag) -> const typename Own::Plane& { return u_[lag]; };
  }

  [[nodiscard]] __device__ std::int64_t start_of(int plane) const { return index_in(pass_.level.cells, 0, 0, plane); }

  template <int kParity>
  __device__ void step(int plane) {
    take_fetched();
    fetch(plane + 1);
    const Link* planes = pass_.level.links[2] + plane;
#pragma unroll
    for (int lag = 1; lag <= kHalfSweeps; ++lag) relax<kParity>(lag, couplings_of(planes[-lag]));
    if (const int done = plane - kHalfSweeps; done >= patch_.first && done < patch_.end) store(done);
    if constexpr (kWay == Way::kDown) restrict_residual<kParity>(plane - kLag);
    patch_.template show_edges<kParity>(by_lag());
  }

  __device__ static Link couplings_of(const Link& link) {
    const float2 both = __ldg(reinterpret_cast<const float2*>(&link));
    return {.low = both.x, .high = both.y};
  }

  // Only loads, so that they are in flight during the step.
  __device__ void fetch(int plane) {
    next_plane_ = pass_.level.links[2][plane];
    const float* f = pass_.f + start_of(next_plane_.cell);
    const float* u = pass_.u_in + start_of(next_plane_.cell);
    Own::for_cells([&](int j, int i) {
      const bool exists = (offset_[j][i] | next_plane_.cell) >= 0;
      next_f_[j][i] = exists ? __ldg(f + offset_[j][i]) : 0;
      next_u_[j][i] = exists && (kWay == Way::kUp || pass_.u_in != nullptr) ? __ldg(u + offset_[j][i]) : 0;
      if constexpr (kWay == Way::kUp) {
        taps_[j][i] =
            gather_taps<kAxes>(along_x_[i], along_rows_[j], next_plane_, pass_.level.coarse_cells(), pass_.coarse);
      }
    });
  }

  __device__ void take_fetched() {
    Own::for_cells([&](int j, int i) {
#pragma unroll
      for (int lag = kLag + 1; lag > 0; --lag) {
        u_[lag][j][i] = u_[lag - 1][j][i];
        f_[lag][j][i] = f_[lag - 1][j][i];
      }
      f_[0][j][i] = next_f_[j][i];
      u_[0][j][i] = next_u_[j][i];
      if (kWay == Way::kUp && (offset_[j][i] | next_plane_.cell) >= 0)
        u_[0][j][i] += interpolate<kAxes>(along_x_[i], along_rows_[j], next_plane_, taps_[j][i]);
    });
  }

  template <int kParity>
  [[nodiscard]] __device__ float residual_at(int lag, int j, int i, const Link& plane) const {
    return residual<kAxes>(along_x_[i], along_rows_[j], plane, pass_.level.absorption, f_[lag][j][i],
                           patch_.template star<kParity>(by_lag(), lag, j, i));
  }

  template <int kParity>
  __device__ void relax(int lag, const Link& plane) {
#pragma unroll
    for (int j = 0; j < kRows; ++j) {
      const int i = Own::active(kParity, j);
      const float sum = diagonal<kAxes>(along_x_[i], along_rows_[j], plane, pass_.level.absorption + kLeastDiagonal);
      u_[lag][j][i] += __fdividef(pass_.level.over_relaxation, sum) * residual_at<kParity>(lag, j, i, plane);
    }
  }

  __device__ void store(int plane) const {
    Own::for_cells([&](int j, int i) {
      if (!owned_[j][i]) return;
      const std::int64_t cell = start_of(plane) + offset_[j][i];
      if (kWay == Way::kUp && pass_.correction.x != nullptr) {
        // No other thread has the cell, but this way none waits for its value.
        atomicAdd(pass_.correction.x + cell, pass_.correction.factor * u_[kHalfSweeps][j][i]);
      } else {
        pass_.u_out[cell] = u_[kHalfSweeps][j][i];
      }
    });
  }

  template <int kParity>
  __device__ void restrict_residual(int plane) {
    if (plane < patch_.first || plane >= patch_.end) return;
    const Level& level = pass_.level;
    const Link link = level.links[2][plane];
    const bool second = level.shift[2] == 1 && (kParity + kLag) % 2 == 1;
    Own::for_cells([&](int j, int i) {
      const float share = along_x_[i].share * along_rows_[j].share * link.share;
      sums_[j][i] = (second ? sums_[j][i] : 0) + share * residual_at<kParity>(kLag, j, i, link);
    });
    if (level.shift[2] == 0 || second || plane == level.cells[2] - 1) store_sums(plane >> level.shift[2]);
  }

  __device__ void store_sums(int coarse_plane) {
    const auto& shift = pass_.level.shift;
    const Extent coarse = pass_.level.coarse_cells();
    float* out = pass_.coarse + index_in(coarse, patch_.x >> shift[0], patch_.y >> shift[1], coarse_plane);
#pragma unroll
    for (int j = 0; j < kRows; ++j) {
      if (shift[0] == 1) sums_[j][0] += sums_[j][1];
    }
    Own::for_cells([&](int j, int i) {
      if (!owned_[j][i] || i + shift[0] == 2 || j + shift[1] == 2) return;
      out[j * coarse[0] + i] = sums_[j][i] + (kAxes == 3 && shift[1] == 1 ? sums_[kRows - 1][i] : 0);
    });
  }

  const Pass& pass_;
  Own patch_;
  Link along_x_[2];
  Link along_rows_[kRows];
  int offset_[kRows][2];  // within a plane; -1 beyond a wall
  bool owned_[kRows][2];

  Link next_plane_;
  float next_f_[kRows][2];
  float next_u_[kRows][2];
  Taps taps_[kRows][2];
  float u_[kLag + 2][kRows][2] = {};  // by how many planes they lag
  float f_[kLag + 2][kRows][2] = {};
  float sums_[kRows][2] = {};
};

}  // namespace sim::elliptic::geometric
