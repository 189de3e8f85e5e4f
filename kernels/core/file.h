#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace sim {

namespace fs = std::filesystem;

/// Throws kFileError with the path and errno's text.
[[noreturn]] void fail_with_errno(const fs::path& path);

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const fs::path& path, int open_flags);
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

/// Closes every descriptor from `first` on, as closefrom does from glibc 2.34. Safe between vfork and exec. Returns
/// false with errno set if some may still be open.
[[nodiscard]] bool close_from(int first) noexcept;

/// A file without a name, that can be sealed, and is read from its start.
Descriptor memory_file(std::string_view contents = {});

/// A path by which this process can open the same file again.
fs::path path_of(const Descriptor& descriptor);

/// At the descriptor's position. `name` is for the error.
void write_all(int descriptor, std::span<const std::byte> bytes, const fs::path& name);

/// A regular file, open for reading from any thread.
class InputFile {
 public:
  explicit InputFile(fs::path path);

  [[nodiscard]] std::int64_t size() const { return size_; }

  /// Fills `out` or throws.
  void read(std::int64_t offset, std::span<std::byte> out) const;
  [[nodiscard]] std::string read_text(std::int64_t offset, std::int64_t count) const;
  /// Its end, or all of a smaller file.
  [[nodiscard]] std::string read_tail(std::int64_t most_bytes) const;

 private:
  fs::path path_;
  Descriptor descriptor_;
  std::int64_t size_ = 0;
};

/// A file that appears whole and synced, or not at all.
class OutputFile {
 public:
  /// Writes to `draft`, which is removed unless published. It must be on the file system of the final path.
  explicit OutputFile(fs::path draft);
  /// Goes on after the first `kept_bytes` of a draft, and leaves it for another try unless published or discarded.
  OutputFile(fs::path draft, std::int64_t kept_bytes);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// A hidden name for the draft of `path`, in its folder.
  static fs::path draft_beside(const fs::path& path);

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void publish(const fs::path& path);
  void discard();

 private:
  fs::path draft_;
  Descriptor descriptor_;
  std::int64_t written_ = 0;
  std::int64_t flushing_ = 0;
  bool resumable_ = false;
};

/// 0 if there is no such file.
std::int64_t size_or_zero(const fs::path& path);

/// The whole file. Refuses one of more than `most_bytes`.
std::string read_file(const fs::path& path, std::int64_t most_bytes);

/// Replaces the file at `path` in one step.
void write_file(const fs::path& path, std::string_view contents);

/// The same for a file that only its owner may read, from its first byte on.
void write_secret_file(const fs::path& path, std::string_view contents);

/// Creates the folder, for its owner alone, unless it exists.
void create_private_folder(const fs::path& folder);

/// Makes the folder's entries durable.
void sync_folder(const fs::path& folder);

}  // namespace sim
