#include "kernels/device/cuda_backend.cuh"
#include "kernels/elliptic/methods.h"

namespace sim::elliptic {

template std::unique_ptr<LinearSolver> make_linear_solver(CudaBackend&, const Medium&, const Subdomain&,
                                                          const Settings&);
template std::unique_ptr<Cycle<double>> make_direct_solver(CudaBackend&, const Medium&);

}  // namespace sim::elliptic
