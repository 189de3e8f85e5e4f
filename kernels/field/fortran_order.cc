#include "kernels/field/fortran_order.h"

#include <algorithm>
#include <cstring>

namespace sim {

// A "row" is one index of the first axis, and a "column" one index of all the others. The file holds column after
// column.

FortranOrderReader::FortranOrderReader(const InputFile& file, const NpyHeader& header, std::int64_t slab_bytes)
    : file_(file), header_(header), slab_items_(std::max<std::int64_t>(1, slab_bytes / header.item_bytes)) {}

void FortranOrderReader::read(std::int64_t first, std::span<std::byte> out) {
  const std::int64_t size = header_.item_bytes;
  while (!out.empty()) {
    if (first < slab_first_ || (first - slab_first_) * size >= std::ssize(slab_)) load_slab(first);
    const std::span<const std::byte> rest = std::span(slab_).subspan((first - slab_first_) * size);
    const std::int64_t bytes = std::min(std::ssize(rest), std::ssize(out));
    std::memcpy(out.data(), rest.data(), bytes);
    out = out.subspan(bytes);
    first += bytes / size;
  }
}

// A slab is whole rows or, where one row is too long, a part of one.
void FortranOrderReader::load_slab(std::int64_t first) {
  const std::int64_t size = header_.item_bytes;
  const std::int64_t row_items = value_count(header_.shape) / header_.shape.front();
  const std::int64_t first_row = first / row_items;
  const std::int64_t first_column = row_items > slab_items_ ? first % row_items : 0;
  const std::int64_t columns = std::min(row_items - first_column, slab_items_);
  const std::int64_t rows = std::clamp<std::int64_t>(slab_items_ / row_items, 1, header_.shape.front() - first_row);
  slab_first_ = first_row * row_items + first_column;
  slab_.resize(rows * columns * size);
  for (std::int64_t column = 0; column < columns; ++column) {
    const std::byte* items = fetch(column_start(first_column + column) + first_row, rows);
    for (std::int64_t row = 0; row < rows; ++row) {
      std::memcpy(&slab_[(row * columns + column) * size], items + row * size, size);
    }
  }
}

std::int64_t FortranOrderReader::column_start(std::int64_t column) const {
  std::int64_t start = 0;
  for (std::size_t axis = header_.shape.size() - 1; axis > 0; --axis) {
    start = (start + column % header_.shape[axis]) * header_.shape[axis - 1];
    column /= header_.shape[axis];
  }
  return start;
}

// Reads at least a page, so that short columns do not cost a system call each.
const std::byte* FortranOrderReader::fetch(std::int64_t item, std::int64_t count) {
  constexpr std::int64_t kPageBytes = 4096;
  const std::int64_t offset = header_.data_offset + item * header_.item_bytes;
  const std::int64_t bytes = count * header_.item_bytes;
  if (offset < window_offset_ || offset + bytes > window_offset_ + std::ssize(window_)) {
    window_offset_ = offset;
    window_.resize(std::min(std::max(bytes, kPageBytes), file_.size() - offset));
    file_.read(offset, window_);
  }
  return &window_[offset - window_offset_];
}

}  // namespace sim
