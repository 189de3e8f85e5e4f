#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace sim::rpc {

/// Hands an array's chunks to a consumer on another thread, in order and without copying them, so that two stages of a
/// transfer do not take turns. It holds about 2 MiB, and a small array needs no thread. One producer.
class Relay {
 public:
  using Consumer = std::function<void(std::int64_t offset, std::string& bytes)>;

  explicit Relay(Consumer consume) : consume_(std::move(consume)) {}

  /// Leaves a used buffer in place of `bytes`. Throws what the consumer has thrown.
  void pass(std::int64_t offset, std::string& bytes);
  /// Throws likewise. Without it, the last chunks may never be consumed.
  void finish();

 private:
  struct Chunk {
    std::int64_t offset;
    std::string bytes;
  };

  void consume_chunks(const std::stop_token& stop);

  Consumer consume_;
  std::size_t passed_ = 0;
  std::mutex mutex_;  // guards all below
  std::condition_variable_any changed_;
  std::deque<Chunk> waiting_;
  std::size_t backlog_ = 0;
  std::vector<std::string> used_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace sim::rpc
