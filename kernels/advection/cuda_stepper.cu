#include <algorithm>

#include "kernels/advection/stepper.h"
#include "kernels/advection/tile_kernel.cuh"
#include "kernels/device/cuda_backend.cuh"

namespace sim::advection {
namespace {

template <class Real>
struct Kernel {
  Tile tile;
  void (*function)(Pass<Real>, unsigned, unsigned);
  int shared_bytes;
};

template <class Real, int Rows, int Warps>
Kernel<Real> kernel() {
  return {{Rows, Warps}, advance_tiles<Real, Rows, Warps>, sizeof(typename TileBlock<Real, Rows, Warps>::Shared)};
}

// The first fills a multiprocessor's registers with weights. The last fits the 64 KiB of the oldest cards.
template <class Real>
const std::vector<Kernel<Real>>& kernels() {
  static const std::vector<Kernel<Real>> kKernels = [] {
    if constexpr (std::is_same_v<Real, float>) {
      return std::vector{kernel<Real, 6, 12>(), kernel<Real, 4, 8>()};
    } else {
      return std::vector{kernel<Real, 3, 12>(), kernel<Real, 2, 10>()};
    }
  }();
  return kKernels;
}

template <class Real>
const Kernel<Real>& kernel_for(const Tile& tile) {
  return *std::ranges::find(kernels<Real>(), tile, &Kernel<Real>::tile);
}

int device_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  check_cuda(cudaGetDevice(&device), "find the GPU");
  check_cuda(cudaDeviceGetAttribute(&value, attribute, device), "describe the GPU");
  return value;
}

}  // namespace

template <class Real>
std::vector<Tile> Stepper<CudaBackend, Real>::tiles() {
  const int shared_bytes = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  std::vector<Tile> fitting;
  for (const Kernel<Real>& candidate : kernels<Real>()) {
    if (candidate.shared_bytes <= shared_bytes) fitting.push_back(candidate.tile);
  }
  return fitting;
}

template <class Real>
Stepper<CudaBackend, Real>::Stepper(CudaBackend& backend, const Region& moving)
    : Stepper(backend,
              choose_tiling(tiles(), moving, kPrecisionOf<Real>, device_attribute(cudaDevAttrMultiProcessorCount))) {}

template <class Real>
Stepper<CudaBackend, Real>::Stepper(CudaBackend& backend, const Tiling& tiling) : backend_(backend), tiling_(tiling) {
  const Kernel<Real>& chosen = kernel_for<Real>(tiling.tile);
  check_cuda(cudaFuncSetAttribute(chosen.function, cudaFuncAttributeMaxDynamicSharedMemorySize, chosen.shared_bytes),
             "load the advection kernel");
  int blocks_each = 0;
  check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, chosen.function, kLanes * tiling.tile.warps,
                                                           chosen.shared_bytes),
             "size the advection kernel");
  resident_blocks_ = blocks_each * device_attribute(cudaDevAttrMultiProcessorCount);
}

template <class Real>
void Stepper<CudaBackend, Real>::run(const Pass<Real>& pass) {
  const Kernel<Real>& chosen = kernel_for<Real>(tiling_.tile);
  const Tiling tiling{tiling_.tile, pass.steps};
  const auto tile_count = static_cast<unsigned>(tiling.tile_count(pass.moving));
  const unsigned blocks = std::min<unsigned>(tile_count, resident_blocks_);
  chosen.function<<<blocks, kLanes * tiling.tile.warps, chosen.shared_bytes, backend_.stream()>>>(
      pass, tiling.tiles_across(pass.moving), tile_count);
  backend_.count_launch();
}

template class Stepper<CudaBackend, float>;
template class Stepper<CudaBackend, double>;

}  // namespace sim::advection
