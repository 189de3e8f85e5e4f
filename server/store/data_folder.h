#pragma once

#include <atomic>
#include <cstdint>

#include "kernels/core/file.h"

namespace sim {

/// The daemon's data folder, created if need be and locked while this object lives. docs/server.md gives its layout.
class DataFolder {
 public:
  /// Throws kWrongState if another daemon holds the folder.
  explicit DataFolder(const fs::path& root);

  [[nodiscard]] const fs::path& root() const { return root_; }
  [[nodiscard]] fs::path database() const { return root_ / "simserve.db"; }
  [[nodiscard]] fs::path arrays() const { return root_ / "arrays"; }
  [[nodiscard]] fs::path references() const { return root_ / "references"; }

  /// An unused path for something that is not whole yet. What a crash leaves there goes at the next start.
  [[nodiscard]] fs::path new_draft();

 private:
  [[nodiscard]] fs::path drafts() const { return root_ / ".drafts"; }

  fs::path root_;
  Descriptor lock_;
  std::atomic<std::uint64_t> draft_count_ = 0;
};

}  // namespace sim
