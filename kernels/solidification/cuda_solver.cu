#include "kernels/device/cuda_backend.cuh"
#include "kernels/solidification/solver.h"

namespace sim::solidification {

template std::unique_ptr<Solver> make_solver_on<CudaBackend, float>(const Problem&, const ArrayOpener&);
template std::unique_ptr<Solver> make_solver_on<CudaBackend, double>(const Problem&, const ArrayOpener&);

}  // namespace sim::solidification
