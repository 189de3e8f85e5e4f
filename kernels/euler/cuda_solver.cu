#include "kernels/edges/cuda_loops.cuh"
#include "kernels/euler/solver.h"

namespace sim::euler {

template std::unique_ptr<Solver> make_solver_on<CudaBackend, float>(const Problem&, const Setup&);
template std::unique_ptr<Solver> make_solver_on<CudaBackend, double>(const Problem&, const Setup&);

}  // namespace sim::euler
