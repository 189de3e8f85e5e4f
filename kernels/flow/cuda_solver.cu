#include "kernels/device/cuda_backend.cuh"
#include "kernels/flow/solver.h"

namespace sim::flow {

template std::unique_ptr<Solver> make_solver_on<CudaBackend, float>(const Problem&, const ArrayOpener&);
template std::unique_ptr<Solver> make_solver_on<CudaBackend, double>(const Problem&, const ArrayOpener&);

}  // namespace sim::flow
