#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <memory>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/toolkit/archive.h"
#include "proto/toolkit/embedded.h"

namespace sim::toolkit {
namespace {

fs::file_type type_of(archive_entry* entry) {
  if (archive_entry_hardlink(entry) != nullptr) return fs::file_type::symlink;
  switch (archive_entry_filetype(entry)) {
    case AE_IFREG: return fs::file_type::regular;
    case AE_IFDIR: return fs::file_type::directory;
    case AE_IFLNK: return fs::file_type::symlink;
    default: return fs::file_type::unknown;
  }
}

// Empty for the archive's own root.
fs::path name_of(archive_entry* entry) {
  const char* given = archive_entry_pathname(entry);
  if (given == nullptr) refuse("the archive has a file whose name cannot be read");
  const fs::path path = given;
  if (path.is_absolute() || std::ranges::count(path, "..") > 0)
    refuse("the archive has the path {}, which leads out of its folder", quote(given));
  fs::path name;
  for (const fs::path& part : path) {
    if (!part.empty() && part != ".") name /= part;
  }
  return name;
}

class Unpacker {
 public:
  Unpacker(int in, Tree tree, std::int64_t most_bytes, fs::path folder)
      : tree_(tree), most_bytes_(most_bytes), folder_(std::move(folder)) {
    for (const auto support :
         {archive_read_support_format_tar, archive_read_support_format_zip, archive_read_support_filter_gzip,
          archive_read_support_filter_bzip2, archive_read_support_filter_xz, archive_read_support_filter_zstd})
      support(reader_.get());
    expect_read(archive_read_open_fd(reader_.get(), in, piece_.size()));
  }

  void run() {
    for (archive_entry* entry = nullptr; expect_read(archive_read_next_header(reader_.get(), &entry)) != ARCHIVE_EOF;) {
      const fs::path name = name_of(entry);
      if (name.empty() || (tree_ == Tree::kSource && is_clutter(name, type_of(entry)))) continue;
      if (++count_ > kMaxFiles) refuse("the archive has more than the limit of {} files", kMaxFiles);
      add(entry, name);
    }
  }

 private:
  la_ssize_t expect_read(la_ssize_t result) {
    if (result >= 0 || result == ARCHIVE_WARN) return result;
    const char* cause = archive_error_string(reader_.get());
    refuse("the file is not a whole tar or zip archive: {}", printable(cause == nullptr ? "it is damaged" : cause));
  }

  void add(archive_entry* entry, const fs::path& name) {
    if (archive_entry_is_encrypted(entry) != 0) refuse("the archive has a password; send it without one");
    const fs::file_type type = type_of(entry);
    const fs::path path = folder_ / name;
    fs::create_directories(type == fs::file_type::directory ? path : path.parent_path());
    if (type == fs::file_type::directory) return;
    if (type == fs::file_type::regular) {
      add_file(path, archive_entry_mtime(entry));
    } else if (tree_ == Tree::kBuilt) {
      fs::create_symlink(archive_entry_symlink(entry), path);
    } else if (library_files().contains(name.filename())) {
      write_file(path, "");  // for the judge's own to replace
    } else {
      refuse("{} is a {}, and the judge takes only files and folders; send a copy in its place", quote(name.string()),
             type == fs::file_type::symlink ? "link" : "special file");
    }
  }

  // Every file may be run, as a zip seldom says which are scripts.
  void add_file(const fs::path& path, std::time_t changed) {
    const Descriptor file(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    if (::fchmod(file.get(), S_IRWXU) != 0) fail_with_errno(path);
    while (const la_ssize_t count = expect_read(archive_read_data(reader_.get(), piece_.data(), piece_.size()))) {
      if (count < 0) expect_read(ARCHIVE_FATAL);  // a wrong checksum is only a warning to libarchive
      bytes_ += count;
      if (bytes_ > most_bytes_) refuse("the archive unpacks to more than the limit of {}", format_size(most_bytes_));
      write_all(file.get(), std::as_bytes(std::span(piece_).first(count)), path);
    }
    // make needs their order, and a zip's clock may be hours ahead of ours.
    constexpr std::time_t kDay = 86400;
    const std::array<timespec, 2> times{{{0, UTIME_NOW}, {std::clamp(changed, kDay, now_ + kDay - 1) - kDay, 0}}};
    if (::futimens(file.get(), times.data()) != 0) fail_with_errno(path);
  }

  Tree tree_;
  std::int64_t most_bytes_;
  fs::path folder_;
  std::array<char, 65536> piece_{};
  std::unique_ptr<archive, decltype(&archive_read_free)> reader_{archive_read_new(), archive_read_free};
  std::time_t now_ = std::time(nullptr);
  int count_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace

void unpack(int in, Tree tree, std::int64_t most_bytes, const fs::path& folder) {
  Unpacker(in, tree, most_bytes, folder).run();
}

}  // namespace sim::toolkit
