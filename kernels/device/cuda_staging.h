#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "kernels/device/cuda_event.h"

namespace sim {

/// Pinned host memory that copies to and from the GPU pass through, in turn, so that the host fills or empties one part
/// while the GPU copies another. One thread at a time.
class Staging {
 public:
  /// Writes the bytes from an offset on.
  using Filler = std::function<void(std::int64_t, std::span<std::byte>)>;

  static constexpr std::size_t kReplyBytes = 64;

  /// One that an earlier job has left, if there is one.
  static std::shared_ptr<Staging> borrow();

  Staging();

  /// Queues the copy.
  void upload(std::int64_t bytes, const Filler& fill, std::byte* to);
  /// Waits for it.
  void download(const std::byte* from, std::span<std::byte> to);

  /// Where a kernel can leave a small result for the host.
  [[nodiscard]] std::byte* reply() const { return memory_.get() + kParts * kPartBytes; }

 private:
  static constexpr std::int64_t kParts = 4;
  static constexpr std::int64_t kPartBytes = 4 << 20;

  [[nodiscard]] std::byte* wait_for(std::int64_t turn) const;
  void copy(void* to, const void* from, std::int64_t bytes);

  std::shared_ptr<std::byte[]> memory_;
  std::array<CudaEvent, kParts> copied_;
  std::int64_t turn_ = 0;
};

}  // namespace sim
