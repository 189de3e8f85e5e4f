#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "kernels/device/cuda_backend.cuh"
#include "kernels/device/tabulate.h"
#include "kernels/pointwise/cuda_terms.h"

namespace sim::pointwise {

/// The values of CudaTerms::parameters().
struct CudaParameters {
  template <class Real>
  CudaParameters(CudaBackend& backend, const CudaTerms& terms, const Bindings<Real>& bindings)
      : arguments(to_device(backend, terms.arguments)) {
    const auto add = [this](auto... more) { (values.push_back(std::bit_cast<std::uint64_t>(more)), ...); };
    add(bindings.first_cell, bindings.seed, arguments.get());
    for (const std::uint32_t id : terms.arrays) add(bindings.arrays[id]);
    for (const std::uint32_t id : terms.tables) add(bindings.tables[id]);
    for (const std::uint32_t id : terms.dials) add(bindings.dials + id);
  }

  CudaBackend::Buffer<double> arguments;
  std::vector<std::uint64_t> values;
};

}  // namespace sim::pointwise
