#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <climits>
#include <string>

#include "kernels/core/error.h"

namespace sim {

/// Throws kOutOfMemory, or kDeviceFault, after which the process should not use the GPU again.
inline void check_cuda(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would report it again
  throw Error(status == cudaErrorMemoryAllocation ? Reason::kOutOfMemory : Reason::kDeviceFault,
              std::string("CUDA failed to ") + action + ": " + cudaGetErrorString(status));
}

inline int current_gpu() {
  int ordinal = 0;
  check_cuda(cudaGetDevice(&ordinal), "name the GPU");
  return ordinal;
}

inline int gpu_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check_cuda(cudaDeviceGetAttribute(&value, attribute, current_gpu()), "describe the GPU");
  return value;
}

/// What a block may have. Tests lower the limit, to run what a smaller card would.
inline int& shared_bytes_limit() {
  static int limit = INT_MAX;
  return limit;
}

inline int gpu_shared_bytes() {
  return std::min(gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin), shared_bytes_limit());
}

}  // namespace sim
