#include <algorithm>

#include "kernels/advection/resident_kernel.cuh"
#include "kernels/advection/stepper.h"
#include "kernels/advection/strip_kernel.cuh"
#include "kernels/device/cuda_backend.cuh"

namespace sim::advection {
namespace {

struct Kernel {
  Block block;
  const void* function;
  int shared_bytes;
};

template <class Real, int Columns, int Warps>
Kernel strips() {
  using Shared = typename StripBlock<Real, Columns, Warps>::Shared;
  return {{false, Columns, Warps}, reinterpret_cast<const void*>(advance_strips<Real, Columns, Warps>), sizeof(Shared)};
}

template <class Real, int Columns, int Warps>
Kernel resident() {
  using Shared = typename ResidentBlock<Real, Columns, Warps>::Shared;
  return {
      {true, Columns, Warps}, reinterpret_cast<const void*>(advance_resident<Real, Columns, Warps>), sizeof(Shared)};
}

// Each fills a multiprocessor's registers with weights, but for the strips of six warps, which fit the 64 KiB of shared
// memory that the oldest cards have.
template <class Real>
std::vector<Kernel> kernels() {
  if constexpr (std::is_same_v<Real, float>) {
    return {strips<Real, 4, 8>(), strips<Real, 4, 6>(), resident<Real, 2, 12>(), resident<Real, 2, 8>()};
  } else {
    return {strips<Real, 2, 8>(), strips<Real, 2, 6>(), resident<Real, 2, 8>()};
  }
}

template <class Real>
std::vector<Block> blocks_that_fit() {
  std::vector<Block> blocks;
  for (auto [block, function, shared_bytes] : kernels<Real>()) {
    if (shared_bytes > gpu_shared_bytes() || (block.resident && gpu_attribute(cudaDevAttrCooperativeLaunch) == 0))
      continue;
    check_cuda(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
               "load the advection kernel");
    check_cuda(
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&block.at_once, function, kLanes * block.warps, shared_bytes),
        "size the advection kernel");
    block.at_once *= gpu_attribute(cudaDevAttrMultiProcessorCount);
    blocks.push_back(block);
  }
  return blocks;
}

template <class Real>
Tiling choose_tiling(const Region& moving, Surroundings surroundings) {
  std::vector<Block> blocks = blocks_that_fit<Real>();
  if (surroundings == Surroundings::kMoving) blocks.resize(1);  // strips, with the most steps a pass
  const std::vector<Tiling> tilings = tilings_for(blocks, moving, kPrecisionOf<Real>);
  Variants variants{"advection", kPrecisionOf<Real>, {moving.nx, moving.ny, 1}, {}};
  for (const Tiling& tiling : tilings) variants.names.push_back(tiling.name);
  return tilings.at(choose_variant(variants));
}

}  // namespace

template <class Real>
Stepper<CudaBackend, Real>::Stepper(CudaBackend& backend, const Region& moving, Surroundings surroundings)
    : backend_(backend), tiling_(choose_tiling<Real>(moving, surroundings)) {
  for (Kernel kernel : kernels<Real>()) {
    kernel.block.at_once = tiling_.block.at_once;
    if (kernel.block != tiling_.block) continue;
    function_ = kernel.function;
    shared_bytes_ = kernel.shared_bytes;
  }
  if (!tiling_.block.resident) return;
  const std::int64_t words = std::int64_t{2} * moving.nx * moving.ny * (sizeof(Real) / sizeof(unsigned));
  mailboxes_ = backend.allocate<std::uint64_t>(words);
  backend.for_each(words, Fill<std::uint64_t>{0, mailboxes_.get()});
}

template <class Real>
void Stepper<CudaBackend, Real>::run(Pass<Real> pass) {
  Mail mail{mailboxes_.get(), rounds_ + 1};
  rounds_ += (pass.steps - 1) / tiling_.steps;
  std::array<void*, 3> arguments = {&pass, &tiling_.cover, &mail};
  const dim3 blocks = tiling_.cover.count;
  const dim3 threads = kLanes * tiling_.block.warps;
  tiling_.block.resident
      ? cudaLaunchCooperativeKernel(function_, blocks, threads, arguments.data(), shared_bytes_, backend_.stream())
      : cudaLaunchKernel(function_, blocks, threads, arguments.data(), shared_bytes_, backend_.stream());
  backend_.count_launch();
}

template class Stepper<CudaBackend, float>;
template class Stepper<CudaBackend, double>;

}  // namespace sim::advection
