#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/file.h"
#include "kernels/field/npy_header.h"

namespace sim {

/// Reads a Fortran-ordered .npy file in C order, transposing a slab at a time. Borrows the file and the header.
class FortranOrderReader {
 public:
  FortranOrderReader(const InputFile& file, const NpyHeader& header, std::int64_t slab_bytes = 32 << 20);

  /// Fills `out` with items, from the `first`th in C order on.
  void read(std::int64_t first, std::span<std::byte> out);

 private:
  void load_slab(std::int64_t first);
  [[nodiscard]] std::int64_t column_start(std::int64_t column) const;
  const std::byte* fetch(std::int64_t item, std::int64_t count);

  const InputFile& file_;
  const NpyHeader& header_;
  std::int64_t slab_items_;
  std::vector<std::byte> slab_;
  std::int64_t slab_first_ = 0;
  std::vector<std::byte> window_;
  std::int64_t window_offset_ = 0;
};

}  // namespace sim
