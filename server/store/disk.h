#pragma once

#include <cstdint>

#include "kernels/core/file.h"

namespace sim {

/// In whole blocks, so that many tiny files do not count as nothing.
std::int64_t size_on_disk(std::int64_t bytes);

/// Of the files in the folder and below it, which may come and go meanwhile. 0 if there is no such folder.
std::int64_t size_on_disk(const fs::path& folder);

/// The room in the data folder's file system. A full disk must not keep the database from recording a failure or a
/// deletion, so arrays leave a margin free, and a reserve is held against other programs. Any thread may use it.
class Disk {
 public:
  explicit Disk(fs::path folder);

  /// 0 if the folder is gone.
  [[nodiscard]] std::int64_t free_bytes() const;

  /// Throws kDiskFull unless so many bytes of `what` fit beside the margin.
  void expect_room(std::int64_t bytes, const char* what = "an array") const;

  /// Sets the reserve aside, unless it is there or does not fit.
  void keep_reserve() const;
  /// Returns whether there was one to give up.
  [[nodiscard]] bool free_reserve() const;

 private:
  [[nodiscard]] fs::path reserve() const { return folder_ / ".reserve"; }

  fs::path folder_;
  std::int64_t margin_;
};

}  // namespace sim
