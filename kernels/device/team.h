#pragma once

#include <cstddef>

#include "kernels/core/portable.h"

namespace sim {

constexpr int kTeamScratchBytes = 48 << 10;

/// Threads that can wait for each other within one launch: a block of the GPU, or a single thread of the CPU.
/// All its members must make the same calls.
struct Team {
  std::byte* scratch = nullptr;  ///< uninitialised, and aligned for any number; on the GPU it is shared memory

  /// Shares out `body(i)` for each i below `count`, and waits for all of them.
  template <class Body>
  SIM_INLINE void for_each(int count, const Body& body) const {
#ifdef __CUDA_ARCH__
    for (int i = static_cast<int>(threadIdx.x); i < count; i += static_cast<int>(blockDim.x)) body(i);
    __syncthreads();
#else
    for (int i = 0; i < count; ++i) body(i);
#endif
  }
};

struct TeamShape {
  int threads;        ///< on the GPU, up to 1024
  int scratch_bytes;  ///< up to kTeamScratchBytes
};

}  // namespace sim
