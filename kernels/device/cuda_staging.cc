#include "kernels/device/cuda_staging.h"

#include <algorithm>
#include <cstring>

#include "kernels/core/pulse.h"
#include "kernels/device/devices.h"
#include "kernels/device/shelf.h"

namespace sim {
namespace {

constexpr std::int64_t kMostPinnedBytesKept = std::int64_t{1} << 30;

std::shared_ptr<std::byte[]> pin(std::int64_t bytes) {
  void* memory = nullptr;
  check_cuda(cudaMallocHost(&memory, bytes), "pin host memory");
  return {static_cast<std::byte*>(memory), cudaFreeHost};
}

bool is_pinned(const void* memory) {
  cudaPointerAttributes attributes{};
  check_cuda(cudaPointerGetAttributes(&attributes, memory), "look at host memory");
  return attributes.type == cudaMemoryTypeHost;
}

}  // namespace

std::shared_ptr<std::byte[]> allocate_pinned(std::int64_t bytes) {
  using Block = std::shared_ptr<std::byte[]>;
  static auto& shelf = Shelf<std::int64_t, Block>::make(kMostPinnedBytesKept);
  const std::shared_ptr<Block> block = shelf.borrow(bytes, bytes, [&] { return std::make_unique<Block>(pin(bytes)); });
  return {block, block->get()};
}

std::shared_ptr<Staging> Staging::borrow() {
  static auto& shelf = Shelf<int, Staging>::make(2);
  return shelf.borrow(current_gpu(), 1, [] { return std::make_unique<Staging>(); });
}

Staging::Staging() : memory_(pin(kParts * kPartBytes + kReplyBytes)) {
  for (CudaEvent& event : copied_) event = make_event(cudaEventDisableTiming);
}

void Staging::upload(std::int64_t bytes, const Filler& fill, std::byte* to) {
  for (std::int64_t offset = 0; offset < bytes; offset += kPartBytes) {
    const std::span part(wait_for(turn_), std::min(kPartBytes, bytes - offset));
    fill(offset, part);
    copy(to + offset, part.data(), std::ssize(part));
  }
}

void Staging::download(const std::byte* from, std::span<std::byte> to) {
  if (to.empty()) return;
  if (is_pinned(to.data())) {
    copy(to.data(), from, std::ssize(to));
    check_cuda(cudaStreamSynchronize(cudaStreamPerThread), "copy from the GPU");
    return;
  }
  const auto size_at = [&](std::int64_t offset) { return std::min(kPartBytes, std::ssize(to) - offset); };
  copy(wait_for(turn_), from, size_at(0));
  for (std::int64_t offset = 0; offset < std::ssize(to); offset += kPartBytes) {
    const std::int64_t arriving = turn_ - 1;
    if (const std::int64_t next = offset + kPartBytes; next < std::ssize(to))
      copy(wait_for(turn_), from + next, size_at(next));
    std::memcpy(&to[offset], wait_for(arriving), size_at(offset));
  }
}

std::byte* Staging::wait_for(std::int64_t turn) const {
  check_cuda(cudaEventSynchronize(copied_.at(turn % kParts).get()), "finish a copy");
  return memory_.get() + turn % kParts * kPartBytes;
}

void Staging::copy(void* to, const void* from, std::int64_t bytes) {
  show_life();
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread), "copy");
  check_cuda(cudaEventRecord(copied_.at(turn_++ % kParts).get(), cudaStreamPerThread), "mark a copy");
}

}  // namespace sim
