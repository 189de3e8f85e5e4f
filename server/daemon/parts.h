#pragma once

#include <atomic>
#include <chrono>

namespace sim {

class ArrayStores;
class Checker;
class Collector;
class ContestTable;
class Database;
class DataFolder;
class Hosts;
class JobQueue;
class LivePreviews;
class Quotas;
class ReferenceStore;
class StreamLimit;
class TuningStore;
class Users;
class WorkerTokens;
struct Settings;

namespace slurm {
class Allocator;
}

/// When clients last called. Any thread may use it.
class Activity {
 public:
  /// Lives as long as a call.
  class Call {
   public:
    explicit Call(Activity& activity) : activity_(activity) { ++activity_.open_calls_; }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() {
      activity_.touch();
      --activity_.open_calls_;
    }

   private:
    Activity& activity_;
  };

  void touch() { last_ = Clock::now(); }

  [[nodiscard]] double idle_seconds() const {
    return open_calls_ > 0 ? 0 : std::chrono::duration<double>(Clock::now() - last_.load()).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  std::atomic<int> open_calls_ = 0;
  std::atomic<Clock::time_point> last_ = Clock::now();
};

/// What the calls work on. Each must outlive them.
struct Parts {
  const Settings& settings;
  DataFolder& data;
  const Database& database;
  Users& users;
  ArrayStores& arrays;
  Collector& collector;
  ReferenceStore& references;
  Quotas& quotas;
  const Checker& checker;
  ContestTable& contests;
  JobQueue& queue;
  Activity& activity;
  StreamLimit& transfers;
  StreamLimit& drawings;
  LivePreviews& live_previews;
  TuningStore& tunings;
  WorkerTokens& worker_tokens;
  Hosts& hosts;
  slurm::Allocator& allocator;
};

}  // namespace sim
