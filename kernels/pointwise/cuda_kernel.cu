#include "kernels/device/cuda_backend.cuh"
#include "kernels/device/cuda_compiler.h"
#include "kernels/device/tabulate.h"
#include "kernels/pointwise/cuda_source.h"

namespace sim::pointwise {
namespace {

class Launch {
 public:
  template <class Real>
  Launch(CudaBackend& backend, const CudaSource& source, const Bindings<Real>& bindings)
      : code_(load_kernel(source.text, CudaSource::kName)),
        sizes_{count_of(bindings.extent), bindings.extent[0], bindings.extent[1], bindings.extent[2]},
        arguments_(to_device(backend, source.terms.arguments)),
        parameters_(source.terms.parameter_values(bindings)),
        blocks_(divide_up<std::int64_t>(sizes_[0], CudaSource::kBlockThreads * source.cells_per_thread)) {
    for (std::int64_t& size : sizes_) addresses_.push_back(&size);
    parameters_.insert(parameters_.begin(), std::bit_cast<std::uint64_t>(arguments_.get()));
    for (std::uint64_t& value : parameters_) addresses_.push_back(&value);
  }

  void queue() {
    check_cuda(cudaLaunchKernel(static_cast<const void*>(code_.get()), blocks_, CudaSource::kBlockThreads,
                                addresses_.data(), 0, CudaBackend::stream()),
               "launch a formula");
  }

 private:
  std::shared_ptr<CUkern_st> code_;
  std::array<std::int64_t, 4> sizes_;
  CudaBackend::Buffer<double> arguments_;
  std::vector<std::uint64_t> parameters_;
  unsigned blocks_;
  std::vector<void*> addresses_;
};

}  // namespace

template <class Real>
std::function<void()> prepare(CudaBackend& backend, const Kernel& kernel, const Bindings<Real>& bindings) {
  const CudaSource source(kernel, kPrecisionOf<Real>, count_of(bindings.extent));
  return [launch = std::make_shared<Launch>(backend, source, bindings)] { launch->queue(); };
}

template std::function<void()> prepare(CudaBackend&, const Kernel&, const Bindings<float>&);
template std::function<void()> prepare(CudaBackend&, const Kernel&, const Bindings<double>&);

}  // namespace sim::pointwise
