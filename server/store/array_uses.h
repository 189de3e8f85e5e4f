#pragma once

// Which job uses which array, as rows of the database. Change them in the transaction that changes the job.

#include <google/protobuf/message.h>

#include <cstdint>
#include <string>
#include <vector>

#include "server/store/database.h"
#include "sim/v1/job.pb.h"

namespace sim {

/// The numbers are stored.
enum class ArrayRole : std::uint8_t { kInput = 0, kResult = 1, kSnapshot = 2, kCheckpoint = 3 };

/// Of every array that the message names.
void record_uses(Database& database, const v1::Job& job, ArrayRole role, const google::protobuf::Message& message);
/// The same for a contest or an entry, whose name `user` cannot be a job's id.
void record_uses(Database& database, const std::string& user, const std::string& owner, ArrayRole role,
                 const google::protobuf::Message& message);
void copy_uses(Database& database, const std::string& from_job, const std::string& to_job, ArrayRole role);
void drop_uses(Database& database, const std::string& job_id, ArrayRole role);
void drop_uses(Database& database, const std::string& job_id);

/// Follows those changes. One for a database; any thread may use it.
class ArrayLedger {
 public:
  explicit ArrayLedger(Database& database);

  [[nodiscard]] bool is_used(const std::string& owner, const std::string& digest) const;
  /// The ids of up to `most` jobs.
  [[nodiscard]] std::vector<std::string> users_of(const std::string& owner, const std::string& digest, int most) const;
  /// Of all arrays that are used, each counted once.
  [[nodiscard]] std::int64_t used_bytes() const;
  /// Those whose jobs use any, with the one who uses the most first.
  [[nodiscard]] std::vector<std::string> owners_by_size() const;
  /// The owners and digests that have lost their last use since the last call. They may have found a new one.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> take_released();

 private:
  Database& database_;
};

}  // namespace sim
