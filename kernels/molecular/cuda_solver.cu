#include "kernels/edges/cuda_rows.cuh"
#include "kernels/molecular/solver.h"

namespace sim::molecular {

template std::unique_ptr<Solver> make_solver_on<CudaBackend, float>(const Problem&, const Start&);
template std::unique_ptr<Solver> make_solver_on<CudaBackend, double>(const Problem&, const Start&);

}  // namespace sim::molecular
