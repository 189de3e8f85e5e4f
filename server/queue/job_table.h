#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/store/database.h"
#include "sim/v1/job.pb.h"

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

/// Jobs and their snapshots as rows of the database.
class JobTable {
 public:
  explicit JobTable(Database& database) : database_(database) {}

  void insert(const v1::Job& job, const std::string& request_id);
  /// Everything but the problem, which never changes.
  void update(const v1::Job& job);
  /// With the job, in one transaction.
  void put_snapshot(const v1::Job& job, int index, const v1::Snapshot& snapshot);

  [[nodiscard]] std::optional<v1::Job> find(const std::string& id) const;
  [[nodiscard]] std::optional<v1::Job> find_request(const std::string& owner, const std::string& request_id) const;
  [[nodiscard]] std::optional<v1::Job> oldest_queued(const JobFilter& filter) const;
  [[nodiscard]] std::vector<v1::Job> running() const;
  /// Newest first.
  [[nodiscard]] JobPage page(std::int64_t before, int size) const;
  [[nodiscard]] std::vector<v1::Snapshot> snapshots(const std::string& id, int first, int count) const;

  [[nodiscard]] v1::Problem::Device requested_device(const std::string& id) const;
  [[nodiscard]] std::int64_t count(v1::Job::State state) const;
  [[nodiscard]] std::int64_t count_queued_before(const std::string& id, const JobFilter& filter) const;

 private:
  [[nodiscard]] std::vector<v1::Job> select(const std::string& condition,
                                            std::initializer_list<Database::Value> values) const;

  Database& database_;
};

}  // namespace sim
