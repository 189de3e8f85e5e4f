#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/toolkit/archive.h"

namespace sim::toolkit {
namespace {

constexpr std::int64_t kPageBytes = 4096;

class TarWriter {
 public:
  explicit TarWriter(int out) {
    expect_written(archive_write_set_format_gnutar(tar_.get()));  // which takes any bytes as a name
    expect_written(archive_write_open_fd(tar_.get(), out));
  }

  void add(const fs::path& path, const fs::path& name, const struct stat& status) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_copy_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), status.st_mode);
    archive_entry_set_mtime(entry.get(), status.st_mtime, 0);
    if (S_ISREG(status.st_mode)) archive_entry_set_size(entry.get(), status.st_size);
    if (S_ISLNK(status.st_mode)) archive_entry_copy_symlink(entry.get(), fs::read_symlink(path).c_str());
    expect_written(archive_write_header(tar_.get(), entry.get()));
    if (!S_ISREG(status.st_mode)) return;
    const InputFile file(path);
    for (std::int64_t offset = 0; offset < status.st_size; offset += kPieceBytes) {
      const std::string piece = file.read_text(offset, std::min(kPieceBytes, status.st_size - offset));
      expect_written(archive_write_data(tar_.get(), piece.data(), piece.size()));
    }
  }

  void close() { expect_written(archive_write_close(tar_.get())); }

 private:
  static constexpr std::int64_t kPieceBytes = 256 << 10;

  void expect_written(la_ssize_t result) {
    if (result < 0) fail(Reason::kInternal, "cannot write a tar: {}", archive_error_string(tar_.get()));
  }

  std::unique_ptr<archive, decltype(&archive_write_free)> tar_{archive_write_new(), archive_write_free};
};

}  // namespace

void pack(const fs::path& folder, Tree tree, std::int64_t most_bytes, int out) {
  TarWriter tar(out);
  int count = 0;
  std::int64_t bytes = 0;
  for (fs::recursive_directory_iterator next(folder); next != fs::end(next); ++next) {
    const fs::path& path = next->path();
    const fs::path name = path.lexically_relative(folder);
    if (tree == Tree::kSource && (is_clutter(name, next->symlink_status().type()) || is_compiled(path))) {
      next.disable_recursion_pending();
      continue;
    }
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0) fail_with_errno(path);
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode) && !S_ISLNK(status.st_mode)) continue;
    if (S_ISDIR(status.st_mode) && ::access(path.c_str(), R_OK | X_OK) != 0) fail_with_errno(path);
    if (++count > kMaxFiles) refuse("the folder has more than the limit of {} files", kMaxFiles);
    // As they will be unpacked, where neither holes nor hard links save room.
    bytes += (std::min(S_ISDIR(status.st_mode) ? 0 : status.st_size, most_bytes) / kPageBytes + 1) * kPageBytes;
    if (bytes > most_bytes)
      refuse("with {}, the files take more than the limit of {}", quote(name.string()), format_size(most_bytes));
    tar.add(path, name, status);
  }
  tar.close();
}

}  // namespace sim::toolkit
