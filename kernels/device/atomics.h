#pragma once

// For a loop's body on either device. They order nothing else.

#include <atomic>
#include <cstdint>

#include "kernels/core/portable.h"

namespace sim {

SIM_INLINE int read_atomically(int& value) {
#ifdef __CUDA_ARCH__
  return __ldcg(&value);
#else
  return std::atomic_ref(value).load(std::memory_order_relaxed);
#endif
}

SIM_INLINE void lower_atomically(int& value, int most) {
#ifdef __CUDA_ARCH__
  atomicMin(&value, most);
#else
  int seen = read_atomically(value);
  while (seen > most && !std::atomic_ref(value).compare_exchange_weak(seen, most, std::memory_order_relaxed)) {
  }
#endif
}

SIM_INLINE void increment_atomically(std::uint64_t& count) {
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<unsigned long long*>(&count), 1);
#else
  std::atomic_ref(count).fetch_add(1, std::memory_order_relaxed);
#endif
}

}  // namespace sim
