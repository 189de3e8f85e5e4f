#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/error.h"
#include "proto/spec/verdict.h"
#include "server/queue/device_pool.h"
#include "server/queue/job_table.h"

namespace sim {

constexpr int kMaxLostAttempts = 3;

/// Every job's state, and which worker holds it. Any thread may call it. A change of state is on disk before the call
/// returns. An unknown job is kNotFound.
class JobQueue {
 public:
  using Attempt = worker::v1::Attempt;
  using Timeout = std::chrono::milliseconds;

  /// Queues again the jobs that were running when the last daemon ended.
  JobQueue(Database& database, const worker::v1::DeviceList& devices);

  // For clients.

  /// The job of an earlier request with this id. Refuses the id if that had another problem than `job`.
  [[nodiscard]] std::optional<v1::Job> find_repeated(const v1::Job& job, const std::string& request_id);
  /// Refuses a job that no device could run; else returns it with its device note.
  [[nodiscard]] v1::Job admit(v1::Job job);
  /// `job` is admitted, and has its owner, problem and key. A known `request_id` returns that request's job instead.
  v1::Job submit(v1::Job job, const std::string& request_id);
  v1::Job cancel(const std::string& id);
  [[nodiscard]] v1::Job get(const std::string& id);
  [[nodiscard]] JobPage list(std::int64_t before, int size);
  [[nodiscard]] std::vector<v1::Snapshot> snapshots(const std::string& id, int first, int count);
  /// The workers and the job counts.
  [[nodiscard]] v1::ServerStatus status();

  /// What a watcher has seen.
  struct Bookmark {
    std::uint64_t changes = 0;
    std::uint64_t heartbeats = 0;
  };
  /// Returns the job once it may differ from `seen`, or after `timeout`. Throws kUnreachable once the queue is closed.
  [[nodiscard]] v1::Job await_change(const std::string& id, Bookmark& seen, Timeout timeout);

  // For workers. A call for an attempt that is no longer wanted records nothing.

  /// Waits for a job that the worker's device can run, and starts an attempt.
  [[nodiscard]] std::optional<v1::Job> lease(const std::string& worker_id, Timeout timeout);
  /// The job, if this attempt is still wanted.
  [[nodiscard]] std::optional<v1::Job> wanted(const Attempt& attempt);
  /// These two return whether it still is.
  bool heartbeat(const worker::v1::HeartbeatRequest& report);
  bool add_snapshot(const worker::v1::ReportSnapshotRequest& report);
  /// Frees the worker. A device's fault costs an attempt; any other error fails the job.
  void finish(const worker::v1::ReportOutcomeRequest& outcome, const spec::Judgement& judgement);

  // For the supervisor.

  void worker_started(const std::string& device_id, const std::string& worker_id, int pid);
  /// `how` completes "the worker ...". The job that it held is queued again, up to kMaxLostAttempts.
  void worker_ended(const std::string& worker_id, const std::string& how);
  /// Whether the worker still holds a job that was cancelled more than `seconds` ago.
  [[nodiscard]] bool ignores_cancel(const std::string& worker_id, double seconds);

  /// Ends every wait. Running jobs stay so on disk, for the next daemon.
  void close();

 private:
  // These need mutex_.
  [[nodiscard]] v1::Job load(const std::string& id);
  [[nodiscard]] std::optional<v1::Job> load_repeated(const v1::Job& job, const std::string& request_id);
  [[nodiscard]] v1::Job present(v1::Job job);
  [[nodiscard]] Slot* holder_of(const Attempt& attempt);
  void save(const v1::Job& job);
  void announce();
  void start(v1::Job& job, Slot& slot);
  void lose_attempt(v1::Job job, const Error& cause);
  void expect_open() const;

  std::mutex mutex_;  // guards all below
  std::condition_variable changed_;
  JobTable table_;
  DevicePool pool_;
  std::uint64_t changes_ = 1;
  bool closed_ = false;
};

}  // namespace sim
