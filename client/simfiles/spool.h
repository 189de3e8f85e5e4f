#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "kernels/core/file.h"
#include "kernels/field/array.h"

namespace sim::simfiles {

struct ItemType {
  char kind;  ///< NumPy's letter: i, u or f
  int bytes;

  bool operator==(const ItemType&) const = default;
};

/// The .npy file that an array is decoded into. It is filled through a mapping, so no reader holds a whole array.
class Spool {
 public:
  /// Borrows an empty file. An array of more than `most_bytes` gets its header and its length, and no values.
  Spool(int descriptor, std::int64_t most_bytes) : descriptor_(descriptor), most_bytes_(most_bytes) {}
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  /// Returns room for the values, or none if they are not wanted.
  std::span<std::byte> start(ItemType type, const Shape& shape);
  /// The same for a .npy file of `size` bytes, with room for all that follows its `first_bytes`.
  std::span<std::byte> start_copy(std::string_view first_bytes, std::int64_t size);

  /// Reverses the last axis but one.
  void reverse_rows();

 private:
  int descriptor_;
  std::int64_t most_bytes_;
  std::span<std::byte> mapping_;
};

}  // namespace sim::simfiles
