#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/pointwise/kernel.h"

namespace sim::pointwise {

/// A kernel as CUDA. The text holds only the table of operations' own code, numbers and indices: nothing that a user
/// typed, and no argument's value. Its parameters are
///
///     int64 count, nx, ny, nz, first_cell; uint64 seed; const double* arguments; each array, table and dial
struct CudaSource {
  static constexpr const char* kName = "pointwise";
  static constexpr int kBlockThreads = 256;

  CudaSource(const Kernel& kernel, Precision precision, std::int64_t cells);

  std::string text;
  int cells_per_thread = 1;
  std::vector<double> arguments;
  std::vector<std::uint32_t> arrays;
  std::vector<std::uint32_t> tables;
  std::vector<std::uint32_t> dials;
};

}  // namespace sim::pointwise
