#include "kernels/device/cpu_backend.h"

#include <sys/mman.h>

#include "kernels/core/fail.h"

namespace sim {

void* CpuBackend::allocate_bytes(std::size_t bytes) {
  constexpr std::size_t kCacheLine = 64;
  constexpr std::size_t kHugePage = 2 << 20;
  const std::size_t alignment = bytes >= 4 * kHugePage ? kHugePage : kCacheLine;
  void* memory = std::aligned_alloc(alignment, divide_up(bytes, alignment) * alignment);
  if (memory == nullptr) fail(Reason::kOutOfMemory, "cannot allocate {} bytes of host memory", bytes);
  if (alignment == kHugePage) ::madvise(memory, bytes, MADV_HUGEPAGE);  // only a hint
  return memory;
}

}  // namespace sim
