#pragma once

#include <cstdint>
#include <map>

#include "kernels/core/file.h"

namespace sim::client {

/// The times of the snapshots in a folder of results. A spreadsheet may have saved their table again.
class SnapshotIndex {
 public:
  /// Empty if the folder has none. Refuses a step without a time.
  explicit SnapshotIndex(const fs::path& folder);

  /// By step.
  [[nodiscard]] const std::map<std::int64_t, double>& times() const { return times_; }
  /// Also to the file.
  void add(std::int64_t step, double time);

 private:
  fs::path file_;
  std::map<std::int64_t, double> times_;
  bool is_as_we_write_it_ = false;
};

}  // namespace sim::client
