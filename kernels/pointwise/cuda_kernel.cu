#include <bit>

#include "kernels/device/cuda_backend.cuh"
#include "kernels/device/cuda_compiler.h"
#include "kernels/pointwise/cuda_source.h"

namespace sim::pointwise {

template <class Real>
std::function<void()> prepare(CudaBackend& backend, const Kernel& kernel, const Bindings<Real>& bindings) {
  const std::int64_t cells = count_of(bindings.extent);
  const CudaSource source(kernel, kPrecisionOf<Real>, cells);
  const std::shared_ptr<double[]> arguments = backend.allocate<double>(std::ssize(source.arguments) + 1);
  if (!source.arguments.empty()) backend.upload(std::span(source.arguments), arguments.get());

  std::vector<std::uint64_t> parameters;  // each has 8 bytes
  const auto add = [&](auto... values) { (parameters.push_back(std::bit_cast<std::uint64_t>(values)), ...); };
  const auto [nx, ny, nz] = bindings.extent;
  add(cells, std::int64_t{nx}, std::int64_t{ny}, std::int64_t{nz}, bindings.first_cell, bindings.seed, arguments.get());
  for (const std::uint32_t id : source.arrays) add(bindings.arrays[id]);
  for (const std::uint32_t id : source.tables) add(bindings.tables[id]);
  for (const std::uint32_t id : source.dials) add(bindings.dials + id);

  const auto blocks = static_cast<unsigned>(
      divide_up<std::int64_t>(cells, std::int64_t{CudaSource::kBlockThreads} * source.cells_per_thread));
  return [code = load_kernel(source.text, CudaSource::kName), stream = backend.stream(), blocks, parameters,
          arguments]() mutable {
    std::vector<void*> addresses;
    for (std::uint64_t& parameter : parameters) addresses.push_back(&parameter);
    check_cuda(cudaLaunchKernel(static_cast<const void*>(code.get()), blocks, CudaSource::kBlockThreads,
                                addresses.data(), 0, stream),
               "launch a formula");
  };
}

template std::function<void()> prepare(CudaBackend&, const Kernel&, const Bindings<float>&);
template std::function<void()> prepare(CudaBackend&, const Kernel&, const Bindings<double>&);

}  // namespace sim::pointwise
