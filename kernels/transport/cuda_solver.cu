#include "kernels/edges/cuda_loops.cuh"
#include "kernels/transport/solver.h"

namespace sim::transport {

template std::unique_ptr<Solver> make_solver_on<CudaBackend>(std::unique_ptr<Setup>, Precision);

}  // namespace sim::transport
