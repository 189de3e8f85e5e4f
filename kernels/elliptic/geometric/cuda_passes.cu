// A thread holds a patch of 2 x 1 or 2 x 2 cells, through all the planes of the pipeline, in registers. In one step all
// half-sweeps fall on the same cells of the patch, and their neighbours rest. So x needs only shuffles, and rows one
// barrier a step. In two dimensions a tile is a single warp, which needs no barrier at all.

#include "kernels/device/cuda_backend.cuh"
#include "kernels/elliptic/geometric/passes.h"

namespace sim::elliptic::geometric {
namespace {

constexpr int kLanes = 32;
constexpr int kTileWidth = 2 * kLanes;
template <int kAxes>
constexpr int kWarps = kAxes == 3 ? 16 : 4;  // of a block
template <int kAxes>
constexpr int kTilesABlock = kAxes == 3 ? 1 : kWarps<2>;
constexpr int kTileRows = 2 * kWarps<3>;

struct Tiling {
  int across;  // tiles along x
  int down;    // along the rows
  int planes;  // of a tile, even
  int count;
};

// What each warp shows the two beside it, by step parity, slot and row of the patch.
using Edges = float[2][kHalfSweeps + 2][2][kWarps<3>][kLanes];

template <int kAxes, Way kWay>
class Pipeline {
 public:
  __device__ Pipeline(const Pass& pass, const Tiling& tiling, int tile, Edges* edges) : pass_(pass), edges_(edges) {
    const Level& level = pass.level;
    const int halo = pass.halo();
    const int in_x = 2 * threadIdx.x;
    const int in_rows = 2 * threadIdx.y;
    x_ = tile % tiling.across * (kTileWidth - 2 * halo) + in_x - halo;
    y_ = kAxes == 3 ? tile / tiling.across % tiling.down * (kTileRows - 2 * halo) + in_rows - halo : 0;
    first_ = tile / (tiling.across * tiling.down) * tiling.planes;
    end_ = min(first_ + tiling.planes, level.cells[2]);
    const bool inner_row = kAxes == 2 || (in_rows >= halo && in_rows < kTileRows - halo);
    const bool inner = inner_row && in_x >= halo && in_x < kTileWidth - halo;
    for_patch([&](int j, int i) {
      along_x_[i] = level.links[0][min(x_ + i, level.cells[0] + kGhosts - 1)];
      along_rows_[j] = level.links[1][min(y_ + j, level.cells[1] + kGhosts - 1)];
      const bool exists = along_x_[i].cell >= 0 && along_rows_[j].cell >= 0;
      offset_[j][i] = exists ? along_rows_[j].cell * level.cells[0] + along_x_[i].cell : -1;
      owned_[j][i] = inner && x_ + i < level.cells[0] && y_ + j < level.cells[1];
    });
  }

  __device__ void run() {
    int plane = first_ - pass_.halo();
    fetch(plane);
    for (; plane < end_ + kLag; plane += 2) {
      step<0>(plane);
      step<1>(plane + 1);
    }
  }

 private:
  static constexpr int kRows = kAxes - 1;
  static constexpr int kLag = kWay == Way::kDown ? kHalfSweeps + 1 : kHalfSweeps;

  template <class Body>
  __device__ static void for_patch(const Body& body) {
#pragma unroll
    for (int cell = 0; cell < 2 * kRows; ++cell) body(cell / 2, cell % 2);
  }

  [[nodiscard]] __device__ std::int64_t start_of(int plane) const { return index_in(pass_.level.cells, 0, 0, plane); }

  template <int kParity>
  __device__ void step(int plane) {
    take_fetched();
    fetch(plane + 1);
    const Link* planes = pass_.level.links[2] + plane;
#pragma unroll
    for (int lag = 1; lag <= kHalfSweeps; ++lag) relax<kParity>(lag, couplings_of(planes[-lag]));
    if (const int done = plane - kHalfSweeps; done >= first_ && done < end_) store(done);
    if constexpr (kWay == Way::kDown) restrict_residual<kParity>(plane - kLag);
    if constexpr (kAxes == 3) show_edges<kParity>();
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
    for_patch([&](int j, int i) {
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
    for_patch([&](int j, int i) {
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

  // The cell of row j that the half-sweeps of a step work on.
  __device__ static constexpr int active(int parity, int j) { return (parity + j + 1) % 2; }

  // At the rim of a tile the neighbours are wrong, which spoils only the halo.
  template <int kParity>
  [[nodiscard]] __device__ float residual_at(int lag, int j, int i, const Link& plane) const {
    const float beside = u_[lag][j][1 - i];
    const float beyond = i == 0 ? __shfl_up_sync(~0U, beside, 1) : __shfl_down_sync(~0U, beside, 1);
    Star u{u_[lag][j][i],     i == 0 ? beyond : beside, i == 0 ? beside : beyond, 0, 0,
           u_[lag + 1][j][i], u_[lag - 1][j][i]};
    if constexpr (kAxes == 3) {
      const int slot = i == active(kParity, j) ? lag - 1 : lag;
      const int warp = (threadIdx.y + (j == 0 ? kWarps<3> - 1 : 1)) % kWarps<3>;
      const float shown = (*edges_)[1 - kParity][slot][1 - j][warp][threadIdx.x];
      u.row_before = j == 0 ? shown : u_[lag][0][i];
      u.row_after = j == 0 ? u_[lag][1][i] : shown;
    }
    return residual<kAxes>(along_x_[i], along_rows_[j], plane, pass_.level.absorption, f_[lag][j][i], u);
  }

  template <int kParity>
  __device__ void relax(int lag, const Link& plane) {
#pragma unroll
    for (int j = 0; j < kRows; ++j) {
      const int i = active(kParity, j);
      const float sum = diagonal<kAxes>(along_x_[i], along_rows_[j], plane, pass_.level.absorption + kLeastDiagonal);
      u_[lag][j][i] += __fdividef(pass_.level.over_relaxation, sum) * residual_at<kParity>(lag, j, i, plane);
    }
  }

  __device__ void store(int plane) const {
    float* out = pass_.u_out + start_of(plane);
    for_patch([&](int j, int i) {
      if (owned_[j][i]) out[offset_[j][i]] = u_[kHalfSweeps][j][i];
    });
  }

  template <int kParity>
  __device__ void restrict_residual(int plane) {
    if (plane < first_ || plane >= end_) return;
    const Level& level = pass_.level;
    const Link link = level.links[2][plane];
    const bool second = level.shift[2] == 1 && (kParity + kLag) % 2 == 1;
    for_patch([&](int j, int i) {
      const float share = along_x_[i].share * along_rows_[j].share * link.share;
      sums_[j][i] = (second ? sums_[j][i] : 0) + share * residual_at<kParity>(kLag, j, i, link);
    });
    if (level.shift[2] == 0 || second || plane == level.cells[2] - 1) store_sums(plane >> level.shift[2]);
  }

  __device__ void store_sums(int coarse_plane) {
    const auto& shift = pass_.level.shift;
    const Extent coarse = pass_.level.coarse_cells();
    float* out = pass_.coarse + index_in(coarse, x_ >> shift[0], y_ >> shift[1], coarse_plane);
#pragma unroll
    for (int j = 0; j < kRows; ++j) {
      if (shift[0] == 1) sums_[j][0] += sums_[j][1];
    }
    for_patch([&](int j, int i) {
      if (!owned_[j][i] || i + shift[0] == 2 || j + shift[1] == 2) return;
      out[j * coarse[0] + i] = sums_[j][i] + (kAxes == 3 && shift[1] == 1 ? sums_[kRows - 1][i] : 0);
    });
  }

  // Slot k has what will be k + 1 planes behind in the next step. The residual also needs the resting cells.
  template <int kParity>
  __device__ void show_edges() {
#pragma unroll
    for (int j = 0; j < kRows; ++j) {
      const int i = active(kParity, j);
#pragma unroll
      for (int slot = 0; slot < kLag; ++slot) (*edges_)[kParity][slot][j][threadIdx.y][threadIdx.x] = u_[slot][j][i];
      if (kWay == Way::kDown) (*edges_)[kParity][kLag][j][threadIdx.y][threadIdx.x] = u_[kHalfSweeps][j][1 - i];
    }
    __syncthreads();
  }

  const Pass& pass_;
  Edges* edges_;
  int x_, y_;        // of the patch, unwrapped
  int first_, end_;  // the planes that the tile owns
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

template <int kAxes, Way kWay>
__global__ __launch_bounds__(kLanes* kWarps<kAxes>) void pass_kernel(const __grid_constant__ Pass pass, Tiling tiling) {
  if constexpr (kAxes == 3) {
    __shared__ Edges edges;
    for (auto& slot : edges[1]) slot[0][threadIdx.y][threadIdx.x] = slot[1][threadIdx.y][threadIdx.x] = 0;
    __syncthreads();
    Pipeline<3, kWay>(pass, tiling, blockIdx.x, &edges).run();
  } else if (const int tile = blockIdx.x * kTilesABlock<2> + threadIdx.y; tile < tiling.count) {
    Pipeline<2, kWay>(pass, tiling, tile, nullptr).run();
  }
}

template <int kAxes>
auto kernel_for(Way way) {
  return way == Way::kDown ? pass_kernel<kAxes, Way::kDown> : pass_kernel<kAxes, Way::kUp>;
}

// Deep tiles fill their pipeline less often, but they must also fill the card in whole waves.
template <int kAxes>
Tiling choose_tiling(const Pass& pass, int resident_tiles) {
  const Extent& cells = pass.level.cells;
  const int across = divide_up(cells[0], kTileWidth - 2 * pass.halo());
  const int down = divide_up(cells[1], kTileRows - 2 * pass.halo());
  Tiling best{};
  std::int64_t least_steps = INT64_MAX;
  for (int planes = 2; planes <= std::min(cells[2] + 1, 512); planes += 2) {
    const int count = across * down * divide_up(cells[2], planes);
    const std::int64_t steps = std::int64_t{divide_up(count, resident_tiles)} * (planes + 2 * pass.halo() + 2);
    if (steps < least_steps) best = {across, down, planes, count};
    least_steps = std::min(least_steps, steps);
  }
  return best;
}

}  // namespace

template <int kAxes>
Passes<CudaBackend, kAxes>::Passes(CudaBackend& backend) : backend_(backend) {
  int device = 0;
  int processors = 0;
  check_cuda(cudaGetDevice(&device), "name itself");
  check_cuda(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device), "describe itself");
  for (const Way way : {Way::kDown, Way::kUp}) {
    int blocks = 0;
    check_cuda(
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel_for<kAxes>(way), kLanes * kWarps<kAxes>, 0),
        "load a kernel");
    resident_tiles_[static_cast<int>(way)] = processors * blocks * kTilesABlock<kAxes>;
  }
}

template <int kAxes>
void Passes<CudaBackend, kAxes>::run(const Pass& pass) {
  const Tiling tiling = choose_tiling<kAxes>(pass, resident_tiles_[static_cast<int>(pass.way)]);
  const int blocks = divide_up(tiling.count, kTilesABlock<kAxes>);
  kernel_for<kAxes>(pass.way)<<<blocks, dim3(kLanes, kWarps<kAxes>), 0, backend_.stream()>>>(pass, tiling);
  backend_.count_launch();
}

template class Passes<CudaBackend, 2>;
template class Passes<CudaBackend, 3>;

}  // namespace sim::elliptic::geometric
