#include "proto/rpc/relay.h"

#include <utility>

namespace sim::rpc {
namespace {

constexpr std::size_t kWorthAThread = 1 << 20;
constexpr std::size_t kMostBacklog = 2 << 20;

// Even an empty chunk takes memory.
std::size_t weight_of(const std::string& bytes) { return bytes.size() + 64; }

}  // namespace

void Relay::pass(std::int64_t offset, std::string& bytes) {
  if (passed_ += weight_of(bytes); passed_ <= kWorthAThread) {
    consume_(offset, bytes);
    return;
  }
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { consume_chunks(stop); });
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || backlog_ < kMostBacklog; });
  if (failure_) std::rethrow_exception(failure_);
  backlog_ += weight_of(bytes);
  waiting_.push_back({offset, std::exchange(bytes, {})});
  if (!used_.empty()) {
    bytes.swap(used_.back());
    used_.pop_back();
  }
  lock.unlock();
  changed_.notify_one();
}

void Relay::finish() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || backlog_ == 0; });
  if (failure_) std::rethrow_exception(failure_);
}

void Relay::consume_chunks(const std::stop_token& stop) try {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    Chunk chunk = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    const std::size_t weight = weight_of(chunk.bytes);
    consume_(chunk.offset, chunk.bytes);
    lock.lock();
    used_.push_back(std::move(chunk.bytes));
    backlog_ -= weight;
    if (backlog_ <= kMostBacklog / 2) changed_.notify_one();  // waking a thread for every chunk would slow this one
  }
} catch (...) {
  const std::scoped_lock lock(mutex_);
  failure_ = std::current_exception();
  changed_.notify_one();
}

}  // namespace sim::rpc
