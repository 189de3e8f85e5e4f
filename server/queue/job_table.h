#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/queue/group_summary.h"
#include "server/store/database.h"
#include "sim/v1/job.pb.h"
#include "sim/worker/v1/worker_service.pb.h"

namespace sim {

/// A group's jobs in their order, or else, newest first, groups and the jobs that are in none.
struct JobFilter {
  std::string owner{};  ///< empty for everyone
  std::string group_id{};
};

struct JobPage {
  std::vector<v1::Job> jobs;  ///< without their problems
  std::int64_t next = 0;      ///< `after` for the next page; 0 on the last
};

/// The same for a job that is another user's, so that an id tells nothing.
[[noreturn]] void fail_without_job(const std::string& id);

/// Jobs, their snapshots and checkpoints, and the arrays that they use, as rows of the database. A group is a row too,
/// with no state. Each change is one transaction.
class JobTable {
 public:
  using Checkpoint = worker::v1::Checkpoint;

  explicit JobTable(Database& database) : database_(database) {}

  /// Makes several changes one transaction. It may call `changes` twice.
  void together(const std::function<void()>& changes) { database_.transaction(changes); }

  /// With a checkpoint, the job also takes the snapshots before it from the one that it is resumed from.
  void insert(const v1::Job& job, const std::string& request_id, const std::optional<Checkpoint>& checkpoint);
  /// Everything but the problem. A checkpoint_step of 0 drops the checkpoint.
  void update(const v1::Job& job);
  /// These three update the job too. The first is for a problem that has been given another job's result.
  void put_inputs(const v1::Job& job);
  void put_snapshot(const v1::Job& job, int index, const v1::Snapshot& snapshot);
  void put_checkpoint(const v1::Job& job, const Checkpoint& checkpoint);
  /// The queued jobs that wait for this one. It forgets that they do.
  [[nodiscard]] std::vector<v1::Job> take_dependents(const std::string& id);
  /// A group goes with its jobs, and with the last of them.
  void remove(const v1::Job& job);

  [[nodiscard]] std::optional<v1::Job> find(const std::string& id) const;
  [[nodiscard]] std::optional<v1::Job> find_request(const std::string& owner, const std::string& request_id) const;
  /// Empty if there is no such job.
  [[nodiscard]] std::string owner_of(const std::string& id) const;
  /// Oldest first, and with only the device of their problems.
  void for_each_queued(const std::function<void(const v1::Job&)>& visit) const;
  [[nodiscard]] std::vector<v1::Job> running() const;
  /// In the order in which they finished. Without an owner, everyone's.
  [[nodiscard]] std::vector<v1::Job> first_finished(int count, const std::string& owner = "") const;
  /// The first follows 0. It has fewer than `size` if more would not fit in a message.
  [[nodiscard]] JobPage page(const JobFilter& filter, std::int64_t after, int size) const;
  [[nodiscard]] std::vector<v1::Snapshot> snapshots(const std::string& id, int first, int count) const;
  [[nodiscard]] std::optional<Checkpoint> checkpoint(const std::string& id) const;

  // Of a group.
  [[nodiscard]] std::vector<v1::Job> members(const std::string& group_id) const;
  [[nodiscard]] std::vector<std::string> unfinished_members(const std::string& group_id) const;
  /// It must have one.
  [[nodiscard]] v1::Job first_queued(const std::string& group_id) const;
  [[nodiscard]] std::vector<GroupTally> tally(const std::string& group_id) const;

 private:
  // These need a transaction.
  void write_job(const v1::Job& job);
  void write_checkpoint(const v1::Job& job, const Checkpoint& checkpoint);
  void drop_checkpoint(const std::string& id);
  void drop_job(const std::string& id);

  [[nodiscard]] std::vector<v1::Job> select(const std::string& condition,
                                            std::initializer_list<Database::Value> values) const;

  Database& database_;
};

}  // namespace sim
