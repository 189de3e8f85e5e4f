#include "kernels/device/cuda_backend.cuh"
#include "kernels/elliptic/geometric/general_pipeline.cuh"
#include "kernels/elliptic/geometric/regular_pipeline.cuh"

namespace sim::elliptic::geometric {
namespace {

// The variants: how many planes a tile may have at most.
constexpr std::array kDeepest = {512, 128, 64, 32};

template <int kAxes, class Pipeline>
__global__ __launch_bounds__(kLanes* kWarps<kAxes>,
                             Pipeline::kBlocksAtOnce) void pass_kernel(const __grid_constant__ Pass pass,
                                                                       Tiling tiling) {
  if constexpr (kAxes == 3) {
    __shared__ Edges edges;
    for (auto& slot : edges[1]) slot[0][threadIdx.y][threadIdx.x] = slot[1][threadIdx.y][threadIdx.x] = 0;
    __syncthreads();
    Pipeline(pass, tiling, blockIdx.x, &edges).run();
  } else {
    // Read from a lane, so that the compiler knows that a warp stays together.
    const int tile = blockIdx.x * kTilesABlock<2> + __shfl_sync(~0U, threadIdx.y, 0);
    if (tile < tiling.count) Pipeline(pass, tiling, tile, nullptr).run();
  }
}

using Kernel = void (*)(Pass, Tiling);

template <int kAxes, Way kWay>
Kernel kernel_for(const Pass& pass, bool full) {
  if (!pass.level.regular()) return pass_kernel<kAxes, GeneralPipeline<kAxes, kWay>>;
  return full ? pass_kernel<kAxes, RegularPipeline<kAxes, kWay, true>>
              : pass_kernel<kAxes, RegularPipeline<kAxes, kWay, false>>;
}

// Deep tiles fill their pipeline less often, but they must also fill the card in whole waves.
template <int kAxes>
Tiling choose_tiling(const Pass& pass, int resident_tiles, int deepest) {
  const Extent& cells = pass.level.cells;
  const int across = divide_up(cells[0], kTileWidth - 2 * pass.halo());
  const int down = divide_up(cells[1], kTileRows - 2 * pass.halo());
  Tiling best{};
  std::int64_t least_steps = INT64_MAX;
  for (int planes = 2; planes <= std::min(cells[2] + 1, deepest); planes += 2) {
    const int count = across * down * divide_up(cells[2], planes);
    const std::int64_t steps = std::int64_t{divide_up(count, resident_tiles)} * (planes + 2 * pass.halo() + 2);
    if (steps < least_steps) best = {across, down, planes, count};
    least_steps = std::min(least_steps, steps);
  }
  return best;
}

}  // namespace

template <int kAxes>
Passes<CudaBackend, kAxes>::Passes(CudaBackend& backend, const Extent& cells) : backend_(backend) {
  Variants variants{"multigrid", Precision::kFloat32, cells, {}};
  for (const int planes : kDeepest) variants.names.push_back("tiles up to " + std::to_string(planes) + " deep");
  deepest_ = kDeepest.at(choose_variant(variants));
}

template <int kAxes>
void Passes<CudaBackend, kAxes>::run(const Pass& pass) {
  const Kernel kernel = pass.way == Way::kDown ? kernel_for<kAxes, Way::kDown>(pass, pass.u_in != nullptr)
                                               : kernel_for<kAxes, Way::kUp>(pass, pass.correction.x != nullptr);
  int& at_once = tiles_at_once_[reinterpret_cast<const void*>(kernel)];
  if (at_once == 0) {
    check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&at_once, kernel, kLanes * kWarps<kAxes>, 0),
               "load a kernel");
    at_once *= gpu_attribute(cudaDevAttrMultiProcessorCount) * kTilesABlock<kAxes>;
  }
  const Tiling tiling = choose_tiling<kAxes>(pass, at_once, deepest_);
  const int blocks = divide_up(tiling.count, kTilesABlock<kAxes>);
  kernel<<<blocks, dim3(kLanes, kWarps<kAxes>), 0, backend_.stream()>>>(pass, tiling);
  backend_.count_launch();
}

template class Passes<CudaBackend, 2>;
template class Passes<CudaBackend, 3>;

}  // namespace sim::elliptic::geometric
