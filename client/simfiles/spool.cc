#include "client/simfiles/spool.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/field/npy_header.h"

namespace sim::simfiles {
namespace {

constexpr const char* kSpoolName = "its unpacked copy";

NpyHeader header_in(int descriptor) { return read_npy_header(InputFile(fmt::format("/proc/self/fd/{}", descriptor))); }

// A mapping of a file with holes would end in SIGBUS on a full disk.
void reserve(int descriptor, std::int64_t size) {
  struct statvfs disk{};
  if (::fstatvfs(descriptor, &disk) == 0 && disk.f_blocks > 0 && size / disk.f_frsize > disk.f_bavail) {
    fail(Reason::kFileError, "unpacked, it takes {}, and {} has no room for that; set TMPDIR to a folder that has",
         format_size(size), fs::temp_directory_path().string());
  }
  errno = ::posix_fallocate(descriptor, 0, size);
  if (errno != 0) fail_with_errno(kSpoolName);
}

}  // namespace

Spool::~Spool() {
  if (!mapping_.empty()) ::munmap(mapping_.data(), mapping_.size());
}

std::span<std::byte> Spool::start(ItemType type, const Shape& shape) {
  const std::string header = format_npy_header(type.kind, type.bytes, shape);
  return start_copy(header, std::ssize(header) + value_count(shape) * type.bytes);
}

std::span<std::byte> Spool::start_copy(std::string_view first_bytes, std::int64_t size) {
  write_all(descriptor_, std::as_bytes(std::span(first_bytes)), kSpoolName);
  if (::ftruncate(descriptor_, size) != 0) fail_with_errno(kSpoolName);
  header_in(descriptor_);
  if (size > most_bytes_) return {};
  reserve(descriptor_, size);
  void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (start == MAP_FAILED) fail_with_errno(kSpoolName);
  mapping_ = {static_cast<std::byte*>(start), static_cast<std::size_t>(size)};
  return mapping_.subspan(first_bytes.size());
}

void Spool::reverse_rows() {
  if (mapping_.empty()) return;
  const NpyHeader header = header_in(descriptor_);
  const Shape& shape = header.shape;
  if (shape.size() < 2) return;
  const auto y = shape.end() - 2;
  const std::int64_t row = header.item_bytes * (header.fortran_order ? value_count({shape.begin(), y}) : shape.back());
  const std::int64_t plane = *y * row;
  for (auto first = mapping_.begin() + header.data_offset; first != mapping_.end(); first += plane) {
    for (auto low = first, high = first + plane - row; low < high; low += row, high -= row)
      std::swap_ranges(low, low + row, high);
  }
}

}  // namespace sim::simfiles
