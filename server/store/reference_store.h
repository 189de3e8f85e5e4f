#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kernels/field/array.h"
#include "server/store/data_folder.h"
#include "server/store/database.h"

namespace sim {

/// The job that a reference was added from. Both are empty for one that came from files.
struct ReferenceOrigin {
  std::string job_id;
  std::string key;
};

struct ReferenceId {
  std::string owner;  ///< empty if it is published or shipped
  std::string name;

  auto operator<=>(const ReferenceId&) const = default;
};

struct ReferenceInfo {
  ReferenceId id;
  std::vector<std::string> fields;
  ReferenceOrigin origin;
  bool shipped = false;
  std::optional<double> tolerance{};
};

/// The folders NAME/FIELD.npy on three shelves: a user's own; the published ones, which an operator may also copy in;
/// and the read-only ones that are shipped with Simserve. Any thread may use it. One that is not there is kNotFound.
class ReferenceStore {
 public:
  ReferenceStore(DataFolder& data, Database& database, fs::path shipped);

  /// Appears whole or not at all. Refuses values that are not finite and, unless `replace`, a name in use.
  ReferenceInfo add(const ReferenceId& id, const FieldSet& fields, const ReferenceOrigin& origin, bool replace,
                    std::optional<double> tolerance = {});
  [[nodiscard]] ReferenceInfo get(const ReferenceId& id);
  ReferenceInfo remove(const ReferenceId& id);

  /// Those who have had references of their own.
  [[nodiscard]] std::vector<std::string> owners() const;
  /// Up to `count` of these owners' that follow `after`, in order.
  [[nodiscard]] std::vector<ReferenceInfo> list(const std::set<std::string>& owners, const ReferenceId& after,
                                                std::size_t count);

  /// The one that this user means by the name.
  [[nodiscard]] ReferenceId resolve(const std::string& user, const std::string& name) const;
  /// Among the user's and the published references added from jobs with this key, those that have the most of these
  /// fields; of those, the user's newest, or else the newest.
  [[nodiscard]] std::optional<ReferenceId> find(const std::string& user, const std::string& key,
                                                const std::vector<std::string>& fields);

  /// The fields stay readable if the reference is then removed. One that add() wrote and that has changed since is
  /// kCorruptData, once it has been read through.
  [[nodiscard]] FieldSet open(const ReferenceId& id);

  [[nodiscard]] std::int64_t bytes_on_disk(const std::string& owner) const { return size_on_disk(shelf_of(owner)); }
  /// Changes whenever that may have fallen.
  [[nodiscard]] std::uint64_t removals() const { return removals_; }

 private:
  [[nodiscard]] fs::path shelf_of(const std::string& owner) const;
  [[nodiscard]] fs::path folder_of(const ReferenceId& id) const;
  [[nodiscard]] fs::path locate(const ReferenceId& id) const;
  [[nodiscard]] ReferenceInfo describe(const ReferenceId& id);
  void expect_unused(const ReferenceId& id) const;
  void forget_origin(const ReferenceId& id);
  void finish_replacing(const fs::path& shelf);

  DataFolder& data_;
  Database& database_;
  fs::path shipped_;
  std::atomic<std::uint64_t> removals_ = 0;
  mutable std::mutex mutex_;  // keeps the folders and their rows in step
};

}  // namespace sim
