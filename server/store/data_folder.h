#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "kernels/core/file.h"
#include "server/store/disk.h"

namespace sim {

/// The daemon's data folder, created if need be and locked while this object lives. docs/storage.md gives its layout.
class DataFolder {
 public:
  /// Throws kWrongState if another daemon holds the folder, and, before it has changed anything, if its format is
  /// newer. A folder that has lost its database is kCorruptData.
  explicit DataFolder(const fs::path& root);

  [[nodiscard]] const fs::path& root() const { return root_; }
  [[nodiscard]] fs::path database() const { return root_ / "simserve.db"; }
  [[nodiscard]] fs::path references() const { return root_ / "references"; }
  [[nodiscard]] fs::path user_references() const { return root_ / "user-references"; }
  [[nodiscard]] fs::path tunings() const { return root_ / "tuning.json"; }
  [[nodiscard]] Disk& disk() { return disk_; }

  /// An unused path for something that is not whole yet. What a crash leaves there goes at the next start.
  [[nodiscard]] fs::path new_draft();

  /// Why a job's result of this size could not be stored now. Empty if all is well.
  [[nodiscard]] std::string problem(std::int64_t result_bytes = 0) const;

 private:
  [[nodiscard]] fs::path drafts() const { return root_ / ".drafts"; }
  void expect_database_for_arrays() const;
  [[nodiscard]] Descriptor take_lock() const;

  fs::path root_;
  Descriptor lock_ = take_lock();
  Disk disk_{root_};
  std::atomic<std::uint64_t> draft_count_ = 0;
};

}  // namespace sim
