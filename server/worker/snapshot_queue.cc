#include "server/worker/snapshot_queue.h"

#include "kernels/device/devices.h"
#include "kernels/device/instruments.h"

namespace sim {
namespace {

// More would only put off the wait for a slow disk, and each needs memory that is slow to pin.
constexpr std::size_t kMostWaiting = 4;
constexpr std::int64_t kLeastBytesToPin = 1 << 20;

class HostCopy : public ArraySource {
 public:
  HostCopy(ArraySource& source, DeviceKind device)
      : ArraySource(source.info()),
        bytes_(device == DeviceKind::kGpu && info().bytes() >= kLeastBytesToPin
                   ? allocate_pinned(info().bytes())
                   : std::make_shared_for_overwrite<std::byte[]>(info().bytes())) {
    source.read(0, std::span(bytes_.get(), info().bytes()));
  }

  void read(std::int64_t offset, std::span<std::byte> out) override {
    copy_bytes(std::span(bytes_.get(), info().bytes()).subspan(offset), out);
  }

 private:
  std::shared_ptr<std::byte[]> bytes_;
};

}  // namespace

void SnapshotQueue::add(FieldSet fields, Store store) {
  std::int64_t bytes = 0;
  for (const auto& [name, field] : fields) bytes += field->info().bytes();
  if (bytes > most_bytes_) {
    drain();
    store(std::move(fields));
    return;
  }
  wait_until([&] { return waiting_.size() < kMostWaiting && bytes_ + bytes <= most_bytes_; });
  for (auto& [name, field] : fields) field = std::make_unique<HostCopy>(*field, device_);
  if (!thread_.joinable()) thread_ = std::jthread(std::bind_front(&SnapshotQueue::store_all, this));
  const std::scoped_lock lock(mutex_);
  waiting_.push_back({std::move(fields), std::move(store), bytes});
  bytes_ += bytes;
  changed_.notify_all();
}

void SnapshotQueue::drain() {
  wait_until([this] { return waiting_.empty(); });
}

void SnapshotQueue::throw_any_failure() {
  wait_until([] { return true; });
}

void SnapshotQueue::wait_until(const std::function<bool()>& ready) {
  std::unique_lock lock(mutex_);
  if (!failure_ && !ready()) {
    const Timer timer("wait for earlier snapshots");
    changed_.wait(lock, [&] { return failure_ || ready(); });
  }
  if (failure_) std::rethrow_exception(failure_);
}

void SnapshotQueue::store_all(const std::stop_token& done) try {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, done, [this] { return !waiting_.empty(); }) && !done.stop_requested()) {
    Waiting& first = waiting_.front();
    lock.unlock();
    first.store(std::move(first.fields));
    lock.lock();
    bytes_ -= first.bytes;
    waiting_.pop_front();
    changed_.notify_all();
  }
} catch (...) {
  const std::scoped_lock lock(mutex_);
  failure_ = std::current_exception();
  changed_.notify_all();
}

}  // namespace sim
