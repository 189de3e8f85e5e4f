#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "kernels/core/digest.h"
#include "kernels/field/array.h"
#include "server/store/data_folder.h"

namespace sim {

/// Every caller's name on a server without users.
constexpr const char* kLocalOwner = "local";

/// One owner's arrays: a file of raw bytes for each digest. Any thread may use it.
class ArrayStore {
 public:
  ArrayStore(DataFolder& data, const std::string& owner);

  /// An array on its way in. Unless it is committed, it leaves nothing behind.
  class Writer {
   public:
    /// Refuses an array larger than the free disk space.
    Writer(ArrayStore& store, StoredArray expected);

    /// Refuses a gap, an overlap, and more bytes than the shape holds.
    void append(std::int64_t offset, std::span<const std::byte> bytes);
    /// Returns once the array is on disk. Refuses one that is short, or does not have the digest expected of it.
    StoredArray commit();

   private:
    ArrayStore& store_;
    StoredArray array_;
    OutputFile file_;
    Hasher hasher_;
    std::int64_t written_ = 0;
  };

  [[nodiscard]] bool has(const std::string& digest) const;

  /// Gives `take` the chunks from `offset` on, while it returns true. Throws kNotFound. An array that is read whole and
  /// does not match its digest is set aside, so that it can be uploaded again, and is kCorruptData.
  void read(const std::string& digest, std::int64_t offset,
            const std::function<bool(std::int64_t offset, std::span<const std::byte> bytes)>& take) const;

  /// Also refuses a type and shape that do not fit the stored bytes.
  [[nodiscard]] std::unique_ptr<ArraySource> open(const StoredArray& array) const;

 private:
  [[nodiscard]] InputFile open_bytes(const std::string& digest) const;
  [[noreturn]] void set_aside(const std::string& digest) const;
  [[nodiscard]] fs::path path_of(const std::string& digest) const { return folder_ / digest_hex(digest); }

  DataFolder& data_;
  fs::path folder_;
};

}  // namespace sim
