#include <bit>
#include <memory>

#include "kernels/device/cuda_backend.cuh"
#include "kernels/device/cuda_compiler.h"
#include "kernels/stencil/cuda_source.h"
#include "kernels/stencil/machine_on.h"

namespace sim::stencil {

template <class Real>
Launch<Real> prepare_pass(CudaBackend& backend, const Plan& plan, const Pass& pass, const Cuboid& region) {
  const CudaSource source(plan, pass, region, kPrecisionOf<Real>);
  // Unfused, so that a cell has the same bits in the code for inner tiles as in that for the sides.
  const auto code = load_kernel(source.text, CudaSource::kName, Contraction::kNone);
  const std::shared_ptr<double[]> arguments = to_device(backend, source.arguments);
  return [&plan, code, arguments, sizes = source.sizes, layers = source.arrays, blocks = source.blocks,
          threads = source.threads,
          words = std::vector<std::uint64_t>()](const Arrays<Real>& arrays, const Clock& clock) mutable {
    words.assign(sizes.begin(), sizes.end());
    words.push_back(plan.seed());
    for (const double dial : clock.dials()) words.push_back(std::bit_cast<std::uint64_t>(dial));
    words.push_back(std::bit_cast<std::uint64_t>(arguments.get()));
    for (const Layer& layer : layers) words.push_back(std::bit_cast<std::uint64_t>(arrays.of(layer)));
    void* parameter = words.data();
    check_cuda(
        cudaLaunchKernel(static_cast<const void*>(code.get()), blocks, threads, &parameter, 0, CudaBackend::stream()),
        "launch a stencil");
  };
}

template std::unique_ptr<Machine> make_machine_on<CudaBackend, float>(Plan&, const ArrayOpener&);
template std::unique_ptr<Machine> make_machine_on<CudaBackend, double>(Plan&, const ArrayOpener&);

}  // namespace sim::stencil
