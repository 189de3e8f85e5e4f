#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "server/store/array_store.h"

namespace sim {

/// An array on its way into a store. If its digest is known and it is dropped half-way, another writer can go on from
/// there. After any failure, it leaves nothing behind.
class ArrayWriter {
 public:
  /// Starts at byte `first`, which is kWrongState past the store's received_bytes(). Throws kDiskFull.
  ArrayWriter(ArrayStore& store, StoredArray expected, std::int64_t first = 0);

  /// Refuses a gap, an overlap, and more bytes than the shape holds.
  void append(std::int64_t offset, std::span<const std::byte> bytes);

  /// Returns once the array is on disk, held by `holder`. Refuses one that is short, which can still be gone on with,
  /// or does not have the digest expected of it.
  StoredArray commit(const std::string& holder);

 private:
  /// The sole right to a digest's file among the uploads, unless another writer has it. As it ends, it removes that
  /// file if the array is stored.
  class Claim {
   public:
    Claim(ArrayStore& store, const std::string& digest);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    explicit operator bool() const { return !digest_.empty(); }

   private:
    ArrayStore& store_;
    std::string digest_;
    fs::path partial_;
    fs::path whole_;
  };

  void take_over(const InputFile& earlier, std::int64_t count);
  void discarding_on_failure(const std::function<void()>& work);

  ArrayStore& store_;
  StoredArray array_;
  Claim claim_{store_, array_.digest};
  std::unique_ptr<OutputFile> file_;
  BlockHasher hasher_;
  std::int64_t written_;
};

}  // namespace sim
