#include "server/store/checked_file.h"

#include <algorithm>
#include <fstream>

#include "kernels/core/portable.h"

namespace sim {

void BlockHasher::add(std::span<const std::byte> bytes) {
  whole_.add_bytes(bytes);
  while (!bytes.empty()) {
    const auto piece = bytes.first(std::min(bytes.size(), kBlockBytes - open_block_.size()));
    bytes = bytes.subspan(piece.size());
    if (piece.size() == kBlockBytes) {
      sums_.push_back(checksum(piece));
      continue;
    }
    open_block_.insert(open_block_.end(), piece.begin(), piece.end());
    if (open_block_.size() < kBlockBytes) continue;
    sums_.push_back(checksum(open_block_));
    open_block_.clear();
  }
}

BlockSums BlockHasher::sums() const {
  BlockSums all = sums_;
  if (!open_block_.empty()) all.push_back(checksum(open_block_));
  return all;
}

void save_sums(const fs::path& path, const BlockSums& sums) {
  if (sums.size() < 2) return;
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(sums.data()), std::ssize(std::as_bytes(std::span(sums))));
}

CheckedFile::CheckedFile(const fs::path& values, fs::path sums, std::string digest, std::function<void()> on_damage)
    : file_(values),
      sums_path_(std::move(sums)),
      digest_(std::move(digest)),
      on_damage_(std::move(on_damage)),
      sums_(divide_up(file_.size(), kBlockBytes)) {
  const std::int64_t bytes = std::ssize(std::as_bytes(std::span(sums_)));
  const bool loaded = sums_.size() > 1 && size_or_zero(sums_path_) == bytes &&
                      std::ifstream(sums_path_, std::ios::binary).read(reinterpret_cast<char*>(sums_.data()), bytes);
  if (!loaded) check_all();
}

void CheckedFile::read(std::int64_t offset, std::span<std::byte> out) {
  while (!out.empty()) {
    const std::int64_t index = offset / kBlockBytes;
    const std::int64_t skipped = offset % kBlockBytes;
    const std::span<std::byte> piece = out.first(std::min(std::ssize(out), size_of_block(index) - skipped));
    if (std::ssize(piece) == size_of_block(index)) {
      read_block(index, piece);
    } else {
      if (index != cached_block_) {
        cached_block_ = -1;
        cache_.resize(size_of_block(index));
        read_block(index, cache_);
        cached_block_ = index;
      }
      std::copy_n(cache_.begin() + skipped, piece.size(), piece.begin());
    }
    offset += std::ssize(piece);
    out = out.subspan(piece.size());
  }
}

void CheckedFile::check_all() {
  BlockHasher hasher;
  std::vector<std::byte> block;
  for (std::int64_t index = 0; index < std::ssize(sums_); ++index) {
    block.resize(size_of_block(index));
    file_.read(index * kBlockBytes, block);
    hasher.add(block);
  }
  if (hasher.digest() != digest_) on_damage_();
  sums_ = hasher.sums();
  save_sums(sums_path_, sums_);
}

std::int64_t CheckedFile::size_of_block(std::int64_t index) const {
  return std::min(kBlockBytes, size() - index * kBlockBytes);
}

void CheckedFile::read_block(std::int64_t index, std::span<std::byte> out) {
  file_.read(index * kBlockBytes, out);
  const std::uint64_t sum = checksum(out);
  if (sum != sums_.at(index)) check_all();
  if (sum != sums_.at(index)) on_damage_();
}

}  // namespace sim
