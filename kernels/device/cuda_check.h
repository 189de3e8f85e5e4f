#pragma once

#include <cuda_runtime_api.h>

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

}  // namespace sim
