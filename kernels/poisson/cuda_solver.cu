#include "kernels/device/cuda_backend.cuh"
#include "kernels/poisson/solver.h"

namespace sim::poisson {

template std::unique_ptr<Solver> make_solver_on<CudaBackend>(const Problem&, Precision, Ranks*, const ArrayOpener&);

}  // namespace sim::poisson
