#pragma once

#include <cstdint>
#include <string>

#include "kernels/core/file.h"
#include "kernels/field/array.h"

namespace sim {

constexpr std::int64_t kMaxNpyHeaderBytes = 1 << 20;

/// What the start of a .npy file says of the rest.
struct NpyHeader {
  char kind = 'f';  ///< NumPy's letter: b, i, u or f
  int item_bytes = 0;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
  std::int64_t data_offset = 0;
};

/// Reads format versions 1 to 3. Refuses anything but a whole array of floats, integers or bools.
NpyHeader read_npy_header(const InputFile& file);

/// The header that NumPy would write for this array.
std::string format_npy_header(const ArrayInfo& info);
std::string format_npy_header(char kind, int item_bytes, const Shape& shape);

}  // namespace sim
