#pragma once

#include <cstddef>
#include <cstdlib>
#include <vector>

#include "kernels/device/cpu_backend.h"

namespace sim {

/// For vectors of plain values that are sized once. All cores zero them, as the page faults would keep one busy for
/// longer than all take to use them.
template <class T>
struct BulkAllocator {
  using value_type = T;

  BulkAllocator() = default;
  template <class Other>
  explicit BulkAllocator(const BulkAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    CpuBackend cpu;
    T* values = CpuBackend::allocate<T>(static_cast<std::int64_t>(count)).release();
    cpu.for_each(static_cast<std::int64_t>(count), Fill<T>{T{}, values});
    return values;
  }

  void deallocate(T* memory, std::size_t count) { CpuBackend::Free{count * sizeof(T)}(memory); }
  static void construct(T* /*zeroed*/) {}
  bool operator==(const BulkAllocator&) const = default;
};

template <class T>
using Bulk = std::vector<T, BulkAllocator<T>>;

}  // namespace sim
