#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/store/database.h"
#include "sim/v1/job.pb.h"
#include "sim/worker/v1/worker_service.pb.h"

namespace sim {

/// The queued jobs that a device may take.
struct JobFilter {
  v1::Problem::Device device;  ///< CPU or GPU
  bool takes_auto;
  std::int64_t memory_bytes;
};

struct JobPage {
  std::vector<v1::Job> jobs;  ///< without their problems
  std::int64_t next = 0;      ///< `before` for the next page; 0 on the last
};

/// Jobs, their snapshots and checkpoints, and the arrays that they use, as rows of the database. Each change is one
/// transaction.
class JobTable {
 public:
  using Checkpoint = worker::v1::Checkpoint;

  /// Counting further would make a long queue slow to list.
  static constexpr std::int64_t kMostCountedAhead = 1000;

  explicit JobTable(Database& database);

  /// With a checkpoint, the job also takes the snapshots before it from the one that it is resumed from.
  void insert(const v1::Job& job, const std::string& request_id, const std::optional<Checkpoint>& checkpoint);
  /// Everything but the problem, which never changes. A checkpoint_step of 0 drops the checkpoint.
  void update(const v1::Job& job);
  /// These two update the job too.
  void put_snapshot(const v1::Job& job, int index, const v1::Snapshot& snapshot);
  void put_checkpoint(const v1::Job& job, const Checkpoint& checkpoint);
  void remove(const std::string& id);

  [[nodiscard]] std::optional<v1::Job> find(const std::string& id) const;
  [[nodiscard]] std::optional<v1::Job> find_request(const std::string& owner, const std::string& request_id) const;
  [[nodiscard]] std::optional<v1::Job> oldest_queued(const JobFilter& filter) const;
  [[nodiscard]] std::vector<v1::Job> running() const;
  /// In the order in which they finished.
  [[nodiscard]] std::vector<v1::Job> first_finished(int count) const;
  /// Newest first. It has fewer than `size` if more would not fit in a message.
  [[nodiscard]] JobPage page(std::int64_t before, int size) const;
  [[nodiscard]] std::vector<v1::Snapshot> snapshots(const std::string& id, int first, int count) const;
  [[nodiscard]] std::optional<Checkpoint> checkpoint(const std::string& id) const;

  [[nodiscard]] v1::Problem::Device requested_device(const std::string& id) const;
  [[nodiscard]] std::int64_t count_queued() const;
  [[nodiscard]] std::int64_t count_running() const;
  /// Up to kMostCountedAhead.
  [[nodiscard]] std::int64_t count_queued_before(const std::string& id, const JobFilter& filter) const;

 private:
  // These need a transaction.
  void write_job(const v1::Job& job);
  void write_checkpoint(const std::string& id, const Checkpoint& checkpoint);
  void drop_checkpoint(const std::string& id);

  [[nodiscard]] std::vector<v1::Job> select(const std::string& condition,
                                            std::initializer_list<Database::Value> values) const;

  Database& database_;
};

}  // namespace sim
