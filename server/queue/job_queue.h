#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/error.h"
#include "proto/spec/verdict.h"
#include "server/access/caller.h"
#include "server/queue/bulletin.h"
#include "server/queue/drain_table.h"
#include "server/queue/job_table.h"
#include "server/queue/scheduler.h"
#include "server/queue/totals.h"
#include "sim/worker/v1/host_service.pb.h"

namespace sim {

constexpr int kMaxLostAttempts = 3;
/// Interruptions in a row that leave no new checkpoint, before the next count as losses.
constexpr int kMaxFruitlessAttempts = 5;
constexpr std::size_t kMaxRequestIdBytes = 128;

struct HostNews {
  worker::v1::CheckInResponse order;
  bool has_worked = false;
  std::string last_exit;  ///< of a worker that is not replaced yet
};

/// Every job's state, and which worker holds it. Any thread may call it. A change of state is on disk before the call
/// returns. An unknown job is kNotFound, and a group's id stands for its jobs. It does not ask who is calling.
class JobQueue {
 public:
  using Attempt = worker::v1::Attempt;
  using Timeout = std::chrono::milliseconds;

  /// Queues again the jobs that were running when the last daemon ended.
  JobQueue(Database& database, const worker::v1::DeviceList& devices, QueueRules rules = {});

  // For new jobs: arrivals.cc.

  /// The job of an earlier request with this id. Refuses the id if that had another problem than `job`, or for a group
  /// another key.
  [[nodiscard]] std::optional<v1::Job> find_repeated(const v1::Job& job, const std::string& request_id);
  /// Refuses a job that no device could run; else returns it with its device note.
  [[nodiscard]] v1::Job admit(v1::Job job);
  /// Throws kServerFull, as the next two do.
  void expect_room(const std::string& owner, int jobs);
  /// `job` is admitted, and has its owner, problem and key. It takes the checkpoint of the job that it is
  /// `resumed_from`. A known `request_id` returns that request's job instead. `also` runs in the transaction that
  /// records the job, and undoes it by throwing.
  v1::Job submit(v1::Job job, const std::string& request_id, const std::function<void(const v1::Job&)>& also = {});
  v1::Job submit_group(v1::Job group, const std::vector<v1::Job>& members, const std::string& request_id);

  // For clients: job_queue.cc.

  /// `cause` is for the log, here and below.
  v1::Job cancel(const std::string& id, const std::string& cause = "");
  v1::Job set_priority(const std::string& id, int priority);
  /// Refuses a job that has not finished. Returns whether there was one.
  bool remove(const std::string& id, const std::string& cause);
  [[nodiscard]] v1::Job get(const std::string& id);
  /// Empty if there is no such job.
  [[nodiscard]] std::string owner_of(const std::string& id);
  [[nodiscard]] JobPage list(const JobFilter& filter, std::int64_t after, int size);
  /// As they are stored.
  [[nodiscard]] std::vector<v1::Job> members(const std::string& group_id);
  [[nodiscard]] std::vector<v1::Job> first_finished(int count, const std::string& owner = "");
  [[nodiscard]] std::vector<v1::Snapshot> snapshots(const std::string& id, int first, int count);
  /// The devices, workers, queues and health.
  [[nodiscard]] v1::ServerStatus status();
  [[nodiscard]] JobTotals totals();
  /// Without a reason, they take jobs again.
  void drain(const std::vector<std::string>& devices, const std::optional<std::string>& reason);
  /// Tells of every change of a job, but for its waiting_reason.
  [[nodiscard]] Bulletin& bulletin() { return bulletin_; }

  // For workers: leases.cc. A call for an attempt that is no longer wanted records nothing.

  /// Waits for a job that the worker's device can run, and starts an attempt. Sets the attempt, problem and checkpoint.
  [[nodiscard]] worker::v1::LeaseResponse lease(const std::string& worker_id, Timeout timeout);
  /// It acts as the owner of the job that it holds, even if that is no longer wanted. In grading it is an admin, to
  /// read the contest's problems and the entry. Throws kWrongState if it holds no job.
  [[nodiscard]] Caller role_of(const std::string& worker_id);
  /// The job, if this attempt is still wanted.
  [[nodiscard]] std::optional<v1::Job> wanted(const Attempt& attempt);
  /// These three return whether it still is.
  bool heartbeat(const worker::v1::HeartbeatRequest& report);
  bool add_snapshot(const worker::v1::ReportSnapshotRequest& report);
  bool add_checkpoint(const worker::v1::ReportCheckpointRequest& report);
  /// Frees the worker. A device's fault costs an attempt; any other error fails the job. After an entry's build, its
  /// job is queued again for the runs.
  void finish(const worker::v1::ReportOutcomeRequest& outcome, const spec::Judgement& judgement);

  // For the supervisor and the daemon: leases.cc.

  /// Throws kWrongState unless the device is there, and without a worker.
  void worker_started(const std::string& device_id, const std::string& worker_id, int pid,
                      const std::string& host_id = "");
  /// Until it asks for a job.
  void worker_overdue(const std::string& worker_id);
  /// `how` completes "the worker ...". The job that it held is queued again, up to kMaxLostAttempts if it is `lost`.
  void worker_ended(const std::string& worker_id, const std::string& how, bool lost = true);
  [[nodiscard]] worker::v1::Vitals vitals(const std::string& worker_id);
  /// While there is one, no job starts.
  void set_data_problem(const std::string& problem);
  /// No job starts from now on.
  void stop_leasing();
  /// Ends every wait. Running jobs stay so on disk, for the next daemon.
  void close();

  // For other hosts, and for Slurm: other_hosts.cc.

  /// The devices have their host's name. Throws kUnreachable once the daemon is stopping.
  void add_host(const Seat& seat, const worker::v1::DeviceList& devices);
  /// It gets no more jobs once it is `leaving`, or has had none for `idle_seconds`.
  HostNews look_at_host(const std::string& host_id, bool leaving, double idle_seconds);
  /// Ends its workers, as worker_ended() does.
  void remove_host(const std::string& host_id, const std::string& how, bool lost);
  /// How many more devices of Slurm's would each start a job at once, counted up to about `most`.
  [[nodiscard]] int shortage(v1::Device::Kind kind, int most);
  [[nodiscard]] std::vector<int> shortage_of_nodes(v1::Device::Kind kind);
  /// From now on, no job waits for a larger one than Slurm has given.
  void expect_more_like(const v1::Device& given);
  /// What jobs that wait for such a device are told of Slurm.
  void set_outlook(v1::Device::Kind kind, const std::string& outlook);
  /// These two are DevicePool's.
  [[nodiscard]] int oldest_compute_capability();
  [[nodiscard]] std::int64_t host_memory_bytes();

 private:
  [[nodiscard]] static worker::v1::Vitals vitals_of(const Slot& slot);
  // These need mutex_.
  [[nodiscard]] v1::Job load(const std::string& id);
  [[nodiscard]] std::optional<v1::Job> load_repeated(const v1::Job& job, const std::string& request_id);
  [[nodiscard]] v1::Job present(v1::Job job);
  [[nodiscard]] std::string obstacle() const;
  [[nodiscard]] std::string unused_id() const;
  [[nodiscard]] v1::Job record(v1::Job job, const std::string& request_id);
  void change_unfinished(const v1::Job& whole, const std::string& detail, const std::function<void(v1::Job&)>& change);
  void save(std::span<const v1::Job> jobs, const std::string& detail,
            const worker::v1::ReportOutcomeRequest& outcome = {});
  void save(const v1::Job& job, const std::string& detail = "") { save({&job, 1}, detail); }
  void announce(const v1::Job& job, const std::string& detail);
  [[nodiscard]] Slot* holder_of(const Attempt& attempt);
  [[nodiscard]] worker::v1::LeaseResponse start(const Scheduler::Choice& choice, Slot& slot);
  void wake_workers();
  void end_shift(Slot& slot, const std::string& how, bool lost);
  [[nodiscard]] std::string note_interruption(const v1::Job& job, const Seat& seat);
  void reshape_pool(const std::function<void()>& change);
  void try_again(v1::Job job, const std::string& cause);
  void lose_attempt(v1::Job job, const Error& cause);

  Bulletin bulletin_;
  std::mutex mutex_;  // guards all below
  JobTable table_;
  DrainTable drains_;
  DevicePool pool_;
  decltype(QueueRules::on_grading) on_grading_;
  Scheduler scheduler_;
  std::map<std::string, int> fruitless_attempts_;  // by job
  JobTotals totals_;
  std::string data_problem_;
  bool stopping_ = false;
  bool closed_ = false;
};

}  // namespace sim
