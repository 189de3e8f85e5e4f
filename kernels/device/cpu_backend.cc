#include "kernels/device/cpu_backend.h"

#include <sys/mman.h>

#include <cstring>

#include "kernels/core/fail.h"

namespace sim {

void CpuBackend::Free::operator()(void* memory) const {
  constexpr std::size_t kLargestReused = 32 << 20;  // glibc gives larger blocks back to the system, which clears them
  if (bytes <= kLargestReused) ::explicit_bzero(memory, bytes);
  std::free(memory);
}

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
