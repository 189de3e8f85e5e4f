#include "kernels/core/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <system_error>

#include "kernels/core/fail.h"

namespace sim {
namespace {

constexpr mode_t kNewFileMode = 0666;
constexpr std::int64_t kWriteBehindBytes = 16 << 20;

}  // namespace

void fail_with_errno(const fs::path& path) {
  const int number = errno;
  const std::string message = fmt::format("{}: {}", path.string(), std::generic_category().message(number));
  if (number == ENOSPC || number == EDQUOT) throw NoSpaceError(message);
  throw Error(Reason::kFileError, message);
}

Descriptor::Descriptor(const fs::path& path, int open_flags)
    : number_(::open(path.c_str(), open_flags | O_CLOEXEC, kNewFileMode)) {
  if (number_ < 0) fail_with_errno(path);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

// close_range needs Linux 5.9, and opendir allocates.
bool close_from(int first) noexcept {
  ::close(first);  // makes room in a full table
  const Descriptor folder(::open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.get() < 0) return false;
  alignas(dirent64) std::array<char, 4096> entries{};
  long size = 0;
  while ((size = ::syscall(SYS_getdents64, folder.get(), entries.data(), entries.size())) > 0) {
    for (long at = 0; at < size; at += reinterpret_cast<const dirent64*>(&entries[at])->d_reclen) {
      const char* name = &entries[at + offsetof(dirent64, d_name)];
      int number = -1;
      std::from_chars(name, name + std::strlen(name), number);
      if (number >= first && number != folder.get()) ::close(number);
    }
  }
  return size == 0;
}

Descriptor memory_file(std::string_view contents) {
  Descriptor file(::memfd_create("simserve", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (file.get() < 0) fail_with_errno("memfd_create");
  write_all(file.get(), std::as_bytes(std::span(contents)), "a file in memory");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

fs::path path_of(const Descriptor& descriptor) { return fmt::format("/proc/self/fd/{}", descriptor.get()); }

void write_all(int descriptor, std::span<const std::byte> bytes, const fs::path& name) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor, bytes.data(), bytes.size()));
    if (count < 0) fail_with_errno(name);
    bytes = bytes.subspan(count);
  }
}

// O_NONBLOCK, or opening a named pipe would hang before it could be refused.
InputFile::InputFile(fs::path path) : path_(std::move(path)), descriptor_(path_, O_RDONLY | O_NONBLOCK) {
  struct stat status{};
  if (::fstat(descriptor_.get(), &status) != 0) fail_with_errno(path_);
  if (!S_ISREG(status.st_mode)) fail(Reason::kFileError, "{}: not a regular file", path_.string());
  size_ = status.st_size;
}

void InputFile::read(std::int64_t offset, std::span<std::byte> out) const {
  while (!out.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::pread(descriptor_.get(), out.data(), out.size(), offset));
    if (count < 0) fail_with_errno(path_);
    if (count == 0) fail(Reason::kFileError, "{}: truncated at byte {}", path_.string(), offset);
    offset += count;
    out = out.subspan(count);
  }
}

std::string InputFile::read_tail(std::int64_t most_bytes) const {
  const std::int64_t count = std::min(size_, most_bytes);
  return read_text(size_ - count, count);
}

std::string InputFile::read_text(std::int64_t offset, std::int64_t count) const {
  std::string text(count, '\0');
  read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

OutputFile::OutputFile(fs::path draft)
    : draft_(std::move(draft)), descriptor_(draft_, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW) {}

OutputFile::OutputFile(fs::path draft, std::int64_t kept_bytes)
    : draft_(std::move(draft)),
      descriptor_(draft_, O_WRONLY | O_CREAT | O_NOFOLLOW),
      written_(kept_bytes),
      resumable_(true) {
  if (::flock(descriptor_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    fail(Reason::kWrongState, "{}: another program is writing it", draft_.string());
  if (::ftruncate(descriptor_.get(), kept_bytes) != 0) fail_with_errno(draft_);
}

OutputFile::~OutputFile() {
  if (!resumable_) discard();
}

void OutputFile::discard() {
  if (!draft_.empty()) ::unlink(std::exchange(draft_, {}).c_str());
}

fs::path OutputFile::draft_beside(const fs::path& path) {
  // So that the error names the path that the user gave.
  if (::access(fs::absolute(path).parent_path().c_str(), W_OK) != 0) fail_with_errno(path);
  return path.parent_path() / ("." + path.filename().string() + ".partial");
}

void OutputFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::pwrite(descriptor_.get(), bytes.data(), bytes.size(), written_));
    if (count < 0) fail_with_errno(draft_);
    written_ += count;
    bytes = bytes.subspan(count);
  }
  if (written_ - flushing_ >= kWriteBehindBytes) {
    // Only a head start for the disk: publish() reports any failure.
    ::sync_file_range(descriptor_.get(), flushing_, written_ - flushing_, SYNC_FILE_RANGE_WRITE);
    flushing_ = written_;
  }
}

void OutputFile::publish(const fs::path& path) {
  if (::fsync(descriptor_.get()) != 0 || ::rename(draft_.c_str(), path.c_str()) != 0) fail_with_errno(path);
  draft_.clear();
  sync_folder(fs::absolute(path).parent_path());
}

std::int64_t size_or_zero(const fs::path& path) {
  std::error_code missing;
  const std::uintmax_t size = fs::file_size(path, missing);
  return missing ? 0 : static_cast<std::int64_t>(size);
}

std::string read_file(const fs::path& path, std::int64_t most_bytes) {
  const InputFile file(path);
  if (file.size() > most_bytes)
    refuse("{}: {} bytes are more than the limit of {}", path.string(), file.size(), most_bytes);
  return file.read_text(0, file.size());
}

void write_file(const fs::path& path, std::string_view contents) {
  OutputFile file(OutputFile::draft_beside(path));
  file.write(contents);
  file.publish(path);
}

void write_secret_file(const fs::path& path, std::string_view contents) {
  std::string draft = OutputFile::draft_beside(path).string() + "XXXXXX";
  if (Descriptor(::mkostemp(draft.data(), O_CLOEXEC)).get() < 0) fail_with_errno(path);
  OutputFile file(draft);
  file.write(contents);
  file.publish(path);
}

void create_private_folder(const fs::path& folder) {
  if (fs::create_directories(folder)) fs::permissions(folder, fs::perms::owner_all);
}

void sync_folder(const fs::path& folder) {
  // EINVAL: the file system cannot sync folders.
  if (::fsync(Descriptor(folder, O_RDONLY | O_DIRECTORY).get()) != 0 && errno != EINVAL) fail_with_errno(folder);
}

}  // namespace sim
