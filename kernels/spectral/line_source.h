#pragma once

#include <optional>
#include <string>

#include "kernels/pointwise/cuda_terms.h"
#include "kernels/spectral/line_shapes.h"

namespace sim::spectral {

/// Transforms along one axis as CUDA, around a formula or alone. It must be compiled with Contraction::kNone.
/// Its parameters are the Route of line_kernel.cuh, and a struct of the terms' parameters, their arguments and 8 more
/// bytes.
struct LineSource {
  static constexpr const char* kName = "lines";

  explicit LineSource(const LineShape& shape);
  /// The kernel must write the carried array, which it then has in registers.
  LineSource(const LineShape& shape, const pointwise::Kernel& kernel, int carried);

  std::optional<pointwise::CudaTerms> terms;
  std::string text;
};

}  // namespace sim::spectral
