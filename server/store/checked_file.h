#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/digest.h"
#include "kernels/core/file.h"

namespace sim {

constexpr std::int64_t kBlockBytes = 256 << 10;

/// A checksum for each block of an array, so that a part can be checked without reading the whole.
using BlockSums = std::vector<std::uint64_t>;

/// Takes an array's bytes in order, in pieces of any size.
class BlockHasher {
 public:
  void add(std::span<const std::byte> bytes);

  [[nodiscard]] std::string digest() const { return whole_.digest(); }
  [[nodiscard]] BlockSums sums() const;

 private:
  Hasher whole_;
  BlockSums sums_;
  std::vector<std::byte> open_block_;
};

/// Not synced, and not a failure if it cannot be done: the sums can be made again. One block needs none.
void save_sums(const fs::path& path, const BlockSums& sums);

/// A stored array that gives out no byte before it has checked it. One thread at a time.
class CheckedFile {
 public:
  /// The digest decides: sums that are missing or disagree are made again from it. `on_damage` must throw.
  CheckedFile(const fs::path& values, fs::path sums, std::string digest, std::function<void()> on_damage);

  [[nodiscard]] std::int64_t size() const { return file_.size(); }

  void read(std::int64_t offset, std::span<std::byte> out);
  void check_all();

 private:
  [[nodiscard]] std::int64_t size_of_block(std::int64_t index) const;
  void read_block(std::int64_t index, std::span<std::byte> out);

  InputFile file_;
  fs::path sums_path_;
  std::string digest_;
  std::function<void()> on_damage_;
  BlockSums sums_;
  std::vector<std::byte> cache_;
  std::int64_t cached_block_ = -1;
};

}  // namespace sim
