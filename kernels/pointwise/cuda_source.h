#pragma once

#include <cstdint>
#include <string>

#include "kernels/pointwise/cuda_terms.h"

namespace sim::pointwise {

/// A kernel as CUDA. Its parameters are int64 count, nx, ny and nz, the address of the arguments, and then those of the
/// terms.
struct CudaSource {
  static constexpr const char* kName = "pointwise";
  static constexpr int kBlockThreads = 256;

  CudaSource(const Kernel& kernel, Precision precision, std::int64_t cells);

  CudaTerms terms;
  int cells_per_thread = 1;
  std::string text;
};

}  // namespace sim::pointwise
