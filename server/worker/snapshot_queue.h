#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "kernels/device/target.h"
#include "kernels/field/array.h"

namespace sim {

/// Copies snapshots to the host, and stores them in order on a thread of its own while the run goes on.
/// One thread calls it. A failure to store is thrown by the next call, and later snapshots are dropped.
class SnapshotQueue {
 public:
  using Store = std::function<void(FieldSet)>;

  /// The copies take at most `most_bytes`. A larger snapshot is stored straight from the device.
  SnapshotQueue(DeviceKind device, std::int64_t most_bytes) : device_(device), most_bytes_(most_bytes) {}

  /// Waits only for room, and for the copy.
  void add(FieldSet fields, Store store);
  /// Waits until all are stored.
  void drain();
  void throw_any_failure();

 private:
  struct Waiting {
    FieldSet fields;
    Store store;
    std::int64_t bytes;
  };

  void wait_until(const std::function<bool()>& ready);
  void store_all(const std::stop_token& done);

  DeviceKind device_;
  std::int64_t most_bytes_;
  std::mutex mutex_;             // guards the three below
  std::deque<Waiting> waiting_;  // the first is being stored
  std::int64_t bytes_ = 0;
  std::exception_ptr failure_;
  std::condition_variable_any changed_;
  std::jthread thread_;  // last, so that it ends first
};

}  // namespace sim
