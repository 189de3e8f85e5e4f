#include "server/store/array_store.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include "kernels/core/fail.h"

namespace sim {
namespace {

class StoredValues : public ArraySource {
 public:
  StoredValues(CheckedFile file, ArrayInfo info) : ArraySource(std::move(info)), file_(std::move(file)) {}

  void read(std::int64_t offset, std::span<std::byte> out) override { file_.read(offset, out); }

 private:
  CheckedFile file_;
};

[[noreturn]] void fail_as_damaged(const std::string& digest) {
  fail(Reason::kCorruptData, "the array {} was damaged or lost on the server's disk; submit the problem again", digest);
}

}  // namespace

void expect_bytes(const ArrayInfo& info, std::int64_t bytes) {
  if (bytes == info.bytes()) return;
  refuse("an array of {} with shape {} has {} bytes, not {}", precision_name(info.precision), format_shape(info.shape),
         info.bytes(), bytes);
}

ArrayStore::ArrayStore(DataFolder& data, std::string owner) : data_(data), owner_(std::move(owner)) {
  for (const Shelf shelf : kShelves) {
    if (!fs::create_directories(folder_of(shelf))) continue;
    sync_folder(folder_of(shelf).parent_path());
    sync_folder(data.root());
  }
}

bool ArrayStore::has(const std::string& digest) const { return fs::exists(path_of(Shelf::kValues, digest)); }

std::int64_t ArrayStore::stored_bytes(const std::string& digest) const {
  return size_or_zero(path_of(Shelf::kValues, digest));
}

std::int64_t ArrayStore::received_bytes(const std::string& digest) const {
  return size_or_zero(path_of(Shelf::kUploads, digest));
}

std::int64_t ArrayStore::bytes_on_disk() const {
  return size_on_disk(folder_of(Shelf::kValues)) + size_on_disk(folder_of(Shelf::kUploads));
}

CheckedFile ArrayStore::open_bytes(const std::string& digest) const {
  if (!has(digest)) {
    if (fs::exists(path_of(Shelf::kDamaged, digest))) fail_as_damaged(digest);
    fail(Reason::kNotFound, "the server has no array {}", digest);
  }
  return {path_of(Shelf::kValues, digest), path_of(Shelf::kSums, digest), digest,
          [this, digest] { set_aside(digest); }};
}

std::unique_ptr<ArraySource> ArrayStore::open(const StoredArray& array) const {
  CheckedFile file = open_bytes(array.digest);
  if (file.size() != array.info.bytes()) file.check_all();  // which tells a damaged file from a wrong shape
  expect_bytes(array.info, file.size());
  return std::make_unique<StoredValues>(std::move(file), array.info);
}

void ArrayStore::note_missing(const std::string& digest) const {
  const Descriptor marker(path_of(Shelf::kDamaged, digest), O_WRONLY | O_CREAT);
}

std::vector<std::string> ArrayStore::damaged() const {
  std::vector<std::string> digests;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_of(Shelf::kDamaged), unreadable)) {
    if (const auto digest = digest_from_hex(entry.path().filename().string()); digest && !has(*digest))
      digests.push_back(*digest);
  }
  return digests;
}

void ArrayStore::hold(const std::string& holder, const std::string& digest) {
  const std::scoped_lock lock(mutex_);
  holds_[holder][digest] = Clock::now();
}

void ArrayStore::let_go(const std::string& holder, const std::string& digest) {
  const std::scoped_lock lock(mutex_);
  holds_[holder].erase(digest);
}

std::vector<std::string> ArrayStore::let_go(const std::string& holder) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> digests;
  if (const auto held = holds_.extract(holder)) {
    for (const auto& entry : held.mapped()) digests.push_back(entry.first);
  }
  return digests;
}

void ArrayStore::let_go_before(const std::string& holder, Clock::time_point time) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(holds_[holder], [&](const auto& entry) { return entry.second < time; });
}

bool ArrayStore::remove_unless_needed(const std::string& digest, const IsUsed& is_used) {
  Descriptor last_use;  // freeing a large file's blocks is slow, and so waits for the lock to be gone
  const std::scoped_lock lock(mutex_);
  const bool held = std::ranges::any_of(holds_, [&](const auto& entry) { return entry.second.contains(digest); });
  if (held || uploading_.contains(digest) || is_used(digest)) return false;
  last_use = Descriptor(::open(path_of(Shelf::kValues, digest).c_str(), O_PATH | O_CLOEXEC));
  bool removed = false;
  for (const Shelf shelf : kShelves) removed |= fs::remove(path_of(shelf, digest));
  ++removals_;
  return removed;
}

void ArrayStore::for_each_before(Clock::time_point time, const std::function<void(const std::string&)>& visit) const {
  const auto is_old = [&](const std::string& digest) {
    return std::ranges::none_of(std::array{Shelf::kValues, Shelf::kUploads}, [&](Shelf shelf) {
      std::error_code missing;
      return fs::last_write_time(path_of(shelf, digest), missing) >= time;
    });
  };
  for (const Shelf shelf : kShelves) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_of(shelf))) {
      if (const auto digest = digest_from_hex(entry.path().filename().string()); digest && is_old(*digest))
        visit(*digest);
    }
  }
}

fs::path ArrayStore::folder_of(Shelf shelf) const {
  constexpr std::array kNames = {"arrays", "checksums", "uploads", "damaged"};
  return data_.root() / kNames.at(static_cast<std::size_t>(shelf)) / owner_;
}

fs::path ArrayStore::path_of(Shelf shelf, const std::string& digest) const {
  return folder_of(shelf) / digest_hex(digest);
}

void ArrayStore::set_aside(const std::string& digest) const {
  std::error_code set_aside_by_another_call;
  fs::rename(path_of(Shelf::kValues, digest), path_of(Shelf::kDamaged, digest), set_aside_by_another_call);
  ++removals_;
  spdlog::error("user={} the array {} does not match its digest, and is moved to damaged/", owner_, digest);
  fail_as_damaged(digest);
}

}  // namespace sim
