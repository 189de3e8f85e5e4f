#pragma once

#include <cstddef>

#include "kernels/core/portable.h"

// For the operator() of a team's body, whose loops are then SIMD on the CPU.
#ifdef __CUDACC__
#define SIM_TEAM_BODY __device__ __forceinline__
#else
#define SIM_TEAM_BODY SIM_SIMD_CLONES
#endif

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

  /// The same for `rows(y)(x)` over a rectangle. On the CPU a row is a SIMD loop, so no call may read what one writes.
  template <int kWidth, int kHeight, class Rows>
  SIM_INLINE void for_each_in(int width, int height, const Rows& rows) const {
#ifdef __CUDA_ARCH__
#pragma unroll 4
    for (int i = static_cast<int>(threadIdx.x); i < kWidth * kHeight; i += static_cast<int>(blockDim.x)) {
      if (i % kWidth < width && i / kWidth < height) rows(i / kWidth)(i % kWidth);
    }
    __syncthreads();
#else
    for (int y = 0; y < height; ++y) {
      const auto body = rows(y);
#ifndef __CUDACC__
#pragma omp simd
#endif
      for (int x = 0; x < width; ++x) body(x);
    }
#endif
  }

  /// Whether `test(i)` holds for any i below `count`. All members get the same answer.
  template <class Test>
  [[nodiscard]] SIM_INLINE bool any(int count, const Test& test) const {
    bool found = false;
#ifdef __CUDA_ARCH__
    for (int i = static_cast<int>(threadIdx.x); i < count; i += static_cast<int>(blockDim.x)) found |= test(i);
    return __syncthreads_or(found) != 0;
#else
    for (int i = 0; i < count && !found; ++i) found = test(i);
    return found;
#endif
  }
};

struct TeamShape {
  int threads;        ///< on the GPU, up to 1024
  int scratch_bytes;  ///< up to kTeamScratchBytes
};

}  // namespace sim
