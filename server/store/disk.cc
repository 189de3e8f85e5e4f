#include "server/store/disk.h"

#include <fcntl.h>

#include <algorithm>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim {
namespace {

constexpr std::uintmax_t kMargin = 16 << 20;
constexpr int kMarginsInATinyDisk = 8;
constexpr int kReservesInTheMargin = 4;

}  // namespace

std::int64_t size_on_disk(std::int64_t bytes) {
  constexpr std::int64_t kBlock = 4096;
  return std::max<std::int64_t>((bytes + kBlock - 1) / kBlock, 1) * kBlock;
}

std::int64_t size_on_disk(const fs::path& folder) {
  std::int64_t bytes = 0;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, gone))
    bytes += entry.is_directory(gone) ? size_on_disk(entry.path()) : size_on_disk(size_or_zero(entry.path()));
  return bytes;
}

Disk::Disk(fs::path folder)
    : folder_(std::move(folder)),
      margin_(static_cast<std::int64_t>(std::min(kMargin, fs::space(folder_).capacity / kMarginsInATinyDisk))) {
  if (free_bytes() < margin_) fs::remove(reserve());  // opening the database takes room too
}

std::int64_t Disk::free_bytes() const {
  std::error_code gone;
  const fs::space_info space = fs::space(folder_, gone);
  return gone ? 0 : static_cast<std::int64_t>(space.available);
}

void Disk::expect_room(std::int64_t bytes, const char* what) const {
  const auto free = static_cast<std::int64_t>(fs::space(folder_).available);
  if (bytes <= free - margin_) return;
  if (bytes == 0) fail(Reason::kDiskFull, "the server's disk is full: it has less than {} free", format_size(margin_));
  fail(Reason::kDiskFull, "the server's disk is full: {} needs {}, and it has {} free, less {} kept for its database",
       what, format_size(bytes), format_size(free), format_size(margin_));
}

void Disk::keep_reserve() const {
  const std::int64_t bytes = margin_ / kReservesInTheMargin;
  if (size_or_zero(reserve()) == bytes || free_bytes() < margin_ + bytes) return;
  ::posix_fallocate(Descriptor(reserve(), O_WRONLY | O_CREAT).get(), 0, bytes);  // the next call tries again
}

bool Disk::free_reserve() const { return fs::remove(reserve()); }

}  // namespace sim
