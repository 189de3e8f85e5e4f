#pragma once

#include <mutex>
#include <optional>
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

struct ReferenceInfo {
  std::string name;
  std::vector<std::string> fields;
  ReferenceOrigin origin;
  bool shipped = false;
};

/// The folders references/NAME/FIELD.npy, which an operator may also copy in, and behind them the read-only ones that
/// are shipped with Simserve. Any thread may use it. A name that is not there is kNotFound.
class ReferenceStore {
 public:
  ReferenceStore(DataFolder& data, Database& database, fs::path shipped);

  /// Appears whole or not at all. Refuses values that are not finite and, unless `replace`, a name in use.
  ReferenceInfo add(const std::string& name, const FieldSet& fields, const ReferenceOrigin& origin, bool replace);
  ReferenceInfo remove(const std::string& name);

  /// Up to `count` of those whose name follows `after`, by name.
  [[nodiscard]] std::vector<ReferenceInfo> list(const std::string& after, std::size_t count);

  /// Among the references added from jobs with this key, the newest of those that have the most of these fields.
  [[nodiscard]] std::optional<std::string> find(const std::string& key, const std::vector<std::string>& fields);

  /// The fields stay readable if the reference is then removed. One that add() wrote and that has changed since is
  /// kCorruptData, once it has been read through.
  [[nodiscard]] FieldSet open(const std::string& name);

 private:
  [[nodiscard]] fs::path locate(const std::string& name) const;
  [[nodiscard]] ReferenceInfo describe(const std::string& name);
  void expect_unused(const std::string& name) const;
  void forget_origin(const std::string& name);
  void finish_replacing();
  [[nodiscard]] fs::path replaced() const { return data_.references() / ".replaced"; }

  DataFolder& data_;
  Database& database_;
  fs::path shipped_;
  std::mutex mutex_;  // keeps the folders and their rows in step
};

}  // namespace sim
