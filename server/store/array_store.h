#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "kernels/field/array.h"
#include "server/store/checked_file.h"
#include "server/store/data_folder.h"

namespace sim {

/// One owner's arrays: a file of raw bytes for each digest. Any thread may use it. ArrayWriter adds to it.
class ArrayStore {
 public:
  using Clock = fs::file_time_type::clock;
  using IsUsed = std::function<bool(const std::string& digest)>;

  ArrayStore(DataFolder& data, std::string owner);

  [[nodiscard]] const std::string& owner() const { return owner_; }
  /// Where each array is a file, named by its digest_hex().
  [[nodiscard]] fs::path folder() const { return folder_of(Shelf::kValues); }
  [[nodiscard]] bool has(const std::string& digest) const;
  /// 0 if it is not there.
  [[nodiscard]] std::int64_t stored_bytes(const std::string& digest) const;
  /// Of an upload that has not ended.
  [[nodiscard]] std::int64_t received_bytes(const std::string& digest) const;

  /// Of its arrays, and of the uploads that have not ended. It looks at each file.
  [[nodiscard]] std::int64_t bytes_on_disk() const;
  /// Changes whenever that may have fallen.
  [[nodiscard]] std::uint64_t removals() const { return removals_; }

  /// Throws kNotFound. An array that is found damaged, now or while it is read, is kCorruptData, and is set aside so
  /// that it can be uploaded again.
  [[nodiscard]] CheckedFile open_bytes(const std::string& digest) const;
  /// Also refuses a type and shape that do not fit the stored bytes.
  [[nodiscard]] std::unique_ptr<ArraySource> open(const StoredArray& array) const;
  /// Counts as damaged an array that should be there, and is not.
  void note_missing(const std::string& digest) const;
  /// The digests of those that are set aside, and have not been replaced.
  [[nodiscard]] std::vector<std::string> damaged() const;

  /// Keeps an array from being removed, between its arrival and the record of its use.
  void hold(const std::string& holder, const std::string& digest);
  void let_go(const std::string& holder, const std::string& digest);
  /// Returns what it held.
  std::vector<std::string> let_go(const std::string& holder);
  void let_go_before(const std::string& holder, Clock::time_point time);

  /// Removes all that there is of the array, unless it is held or used. Returns whether it did.
  bool remove_unless_needed(const std::string& digest, const IsUsed& is_used);
  /// Shows `visit` the digest of each array, and of each part of one, that was written before `time`.
  void for_each_before(Clock::time_point time, const std::function<void(const std::string& digest)>& visit) const;

 private:
  friend class ArrayWriter;

  enum class Shelf : std::uint8_t { kValues, kSums, kUploads, kDamaged };
  static constexpr std::array kShelves = {Shelf::kValues, Shelf::kSums, Shelf::kUploads, Shelf::kDamaged};

  [[nodiscard]] fs::path folder_of(Shelf shelf) const;
  [[nodiscard]] fs::path path_of(Shelf shelf, const std::string& digest) const;
  [[noreturn]] void set_aside(const std::string& digest) const;

  DataFolder& data_;
  std::string owner_;
  mutable std::atomic<std::uint64_t> removals_ = 0;
  std::mutex mutex_;                                                       // guards all below
  std::map<std::string, std::map<std::string, Clock::time_point>> holds_;  // by holder and digest
  std::set<std::string> uploading_;                                        // whose file among the uploads is open
};

/// Refuses a number of bytes that is not the array's.
void expect_bytes(const ArrayInfo& info, std::int64_t bytes);

}  // namespace sim
