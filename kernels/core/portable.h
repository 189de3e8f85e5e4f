#pragma once

// What code that compiles for both the CPU and the GPU is written with.

#include <cmath>

#ifdef __CUDACC__
#define SIM_HOST_DEVICE __host__ __device__
#define SIM_INLINE __host__ __device__ __forceinline__
#else
#define SIM_HOST_DEVICE
#define SIM_INLINE [[gnu::always_inline]] inline
#endif

// After a lambda's parameters, where a call would keep its loop from being SIMD.
#define SIM_INLINED __attribute__((always_inline))

#ifdef __CUDA_ARCH__
#define SIM_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define SIM_UNROLL
#else
#define SIM_UNROLL _Pragma("GCC unroll 8")
#endif

// Compiles a function once for each SIMD level; the loader picks the best that the CPU has.
// ThreadSanitizer has not started by then, and would crash.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SIM_SIMD_CLONES [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), gnu::flatten]]
#else
#define SIM_SIMD_CLONES
#endif

namespace sim {

/// a * b + c, fused wherever the hardware can. (std::fma would be emulated on CPUs that cannot.)
template <class Real>
SIM_INLINE Real multiply_add(Real a, Real b, Real c) {
#ifdef __CUDA_ARCH__
  return fma(a, b, c);
#else
  return a * b + c;
#endif
}

/// The smaller of two numbers, neither NaN, in one instruction on either device.
template <class Real>
SIM_INLINE Real lesser(Real a, Real b) {
#ifdef __CUDA_ARCH__
  return fmin(a, b);
#else
  return a < b ? a : b;
#endif
}

template <class Real>
SIM_INLINE Real greater(Real a, Real b) {
#ifdef __CUDA_ARCH__
  return fmax(a, b);
#else
  return a > b ? a : b;
#endif
}

template <class Integer>
SIM_INLINE constexpr Integer divide_up(Integer total, Integer part) {
  return (total + part - 1) / part;
}

/// The index on a periodic axis of `count` cells.
SIM_INLINE int wrapped(int index, int count) {
  const int remainder = index % count;
  return remainder < 0 ? remainder + count : remainder;
}

}  // namespace sim
