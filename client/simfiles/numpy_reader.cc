#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "client/simfiles/readers.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/field/npy_header.h"

namespace sim::simfiles {
namespace {

constexpr std::int64_t kBytesWithTheHeader = kMaxNpyHeaderBytes + 64;

class Zip {
 public:
  explicit Zip(const fs::path& path) {
    archive_read_support_format_zip_seekable(zip_.get());
    if (archive_read_open_filename(zip_.get(), path.c_str(), kChunkBytes) != ARCHIVE_OK)
      refuse("is not a .npz file, or is cut short: it lacks the index at the end of a zip archive");
  }

  /// Moves to the next array, and returns its name.
  std::optional<std::string> next() {
    for (int status = 0; (status = archive_read_next_header(zip_.get(), &entry_)) != ARCHIVE_EOF;) {
      if (status < ARCHIVE_WARN || archive_entry_pathname(entry_) == nullptr) refuse_damaged();
      const std::string name = archive_entry_pathname(entry_);
      if (name.ends_with(".npy") && !name.starts_with("__MACOSX/")) return name.substr(0, name.size() - 4);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::int64_t size() const { return archive_entry_size(entry_); }

  void read(std::span<std::byte> out) {
    while (!out.empty()) {
      const la_ssize_t count = archive_read_data(zip_.get(), out.data(), out.size());
      if (count <= 0) refuse_damaged();
      out = out.subspan(count);
    }
  }

  /// The checksum is compared here.
  void expect_end() {
    if (char more = 0; archive_read_data(zip_.get(), &more, 1) != 0) refuse_damaged();
  }

 private:
  [[noreturn]] void refuse_damaged() const {
    const char* cause = archive_error_string(zip_.get());
    refuse("is damaged: {}", trim(cause == nullptr ? "its length is not the one in the index" : cause));
  }

  std::unique_ptr<archive, decltype(&archive_read_free)> zip_{archive_read_new(), archive_read_free};
  archive_entry* entry_ = nullptr;
};

}  // namespace

void read_npy(const fs::path& path, Spool& spool) {
  const InputFile file(path);
  const std::string first_bytes = file.read_text(0, std::min(file.size(), kBytesWithTheHeader));
  file.read(std::ssize(first_bytes), spool.start_copy(first_bytes, file.size()));
}

void read_npz(const fs::path& path, const std::string& dataset, Spool& spool) {
  std::vector<std::string> names;
  for (Zip index(path); const auto name = index.next();) names.push_back(*name);
  const std::string chosen = choose_dataset(names, dataset);
  Zip zip(path);
  for (auto name = zip.next(); name != chosen; name = zip.next()) {
    if (!name) refuse("changed while it was being read");
  }
  within(quote(chosen), [&] {
    std::string first_bytes(std::clamp<std::int64_t>(zip.size(), 0, kBytesWithTheHeader), '\0');
    zip.read(std::as_writable_bytes(std::span(first_bytes)));
    if (std::ssize(first_bytes) == zip.size()) zip.expect_end();
    const std::span<std::byte> rest = spool.start_copy(first_bytes, zip.size());
    zip.read(rest);
    if (!rest.empty()) zip.expect_end();
  });
}

}  // namespace sim::simfiles
