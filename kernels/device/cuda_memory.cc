#include "kernels/device/cuda_memory.h"

#include <algorithm>
#include <cstdint>

#include "kernels/device/cuda_check.h"
#include "kernels/device/devices.h"
#include "kernels/device/shelf.h"

namespace sim {
namespace {

constexpr std::uint64_t kCardPerKept = 4;

// Some virtual GPUs have none.
bool has_pool() {
  static const bool kHasPool = gpu_attribute(cudaDevAttrMemoryPoolsSupported) != 0;
  return kHasPool;
}

cudaMemPool_t pool() {
  cudaMemPool_t found = nullptr;
  check_cuda(cudaDeviceGetDefaultMemPool(&found, current_gpu()), "find its memory pool");
  return found;
}

std::int64_t pool_bytes(cudaMemPoolAttr which) {
  std::uint64_t bytes = 0;
  if (has_pool()) check_cuda(cudaMemPoolGetAttribute(pool(), which, &bytes), "measure its memory pool");
  return static_cast<std::int64_t>(bytes);
}

cudaError_t try_to_allocate(void** memory, std::size_t bytes) {
  return has_pool() ? cudaMallocAsync(memory, bytes, cudaStreamPerThread) : cudaMalloc(memory, bytes);
}

}  // namespace

void open_gpu_pool() {
  if (!has_pool() || pool_bytes(cudaMemPoolAttrReleaseThreshold) > 0) return;
  std::uint64_t most = gpu_memory().total / kCardPerKept;
  check_cuda(cudaMemPoolSetAttribute(pool(), cudaMemPoolAttrReleaseThreshold, &most), "set up its memory pool");
}

void* allocate_on_gpu(std::size_t bytes) {
  void* memory = nullptr;
  if (try_to_allocate(&memory, bytes) == cudaSuccess) return memory;
  cudaGetLastError();
  give_back_gpu_memory();
  check_cuda(try_to_allocate(&memory, bytes), "allocate memory");
  return memory;
}

// NOLINTNEXTLINE(bugprone-exception-escape): the allocation has settled has_pool()
void free_on_gpu(void* memory, std::size_t bytes) noexcept {
  cudaMemsetAsync(memory, 0, bytes, cudaStreamPerThread);
  has_pool() ? cudaFreeAsync(memory, cudaStreamPerThread) : cudaFree(memory);
}

GpuMemory gpu_memory() {
  check_cuda(cudaStreamSynchronize(cudaStreamPerThread), "finish its work");  // at which the pool sheds its excess
  std::size_t unused = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&unused, &total), "measure free memory");
  return {static_cast<std::int64_t>(total), static_cast<std::int64_t>(unused),
          pool_bytes(cudaMemPoolAttrReservedMemCurrent) - pool_bytes(cudaMemPoolAttrUsedMemCurrent)};
}

void give_back_gpu_memory() {
  Shelves::clear();
  check_cuda(cudaStreamSynchronize(cudaStreamPerThread), "finish its work");
  if (has_pool()) check_cuda(cudaMemPoolTrimTo(pool(), 0), "give back memory");
}

}  // namespace sim
