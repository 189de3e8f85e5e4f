#include "kernels/device/cuda_backend.cuh"
#include "kernels/spectral/machine_on.h"

namespace sim::spectral {

template std::unique_ptr<Machine> make_machine_on<CudaBackend, float>(Plan&);
template std::unique_ptr<Machine> make_machine_on<CudaBackend, double>(Plan&);

}  // namespace sim::spectral
