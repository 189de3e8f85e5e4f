#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/stencil/plan.h"

namespace sim::stencil {

/// A pass as one CUDA kernel, with a block a tile and the held layers in shared memory. Its one parameter has words of
/// 8 bytes: `sizes`, the seed, the clock's dials, the address of the arguments, and that of each of the arrays.
struct CudaSource {
  static constexpr const char* kName = "stencil";

  CudaSource(const Plan& plan, const Pass& pass, const Cuboid& region, Precision precision);

  unsigned blocks = 0;
  int threads = 0;
  std::vector<std::int64_t> sizes;
  std::vector<double> arguments;
  std::vector<Layer> arrays;
  std::string text;
};

}  // namespace sim::stencil
