#include "kernels/advection/first_order_solver.h"
#include "kernels/device/cuda_backend.cuh"

namespace sim::advection {

template std::unique_ptr<Solver> make_solver_on<CudaBackend, float>(const Problem&, Ranks*, const ArrayOpener&);
template std::unique_ptr<Solver> make_solver_on<CudaBackend, double>(const Problem&, Ranks*, const ArrayOpener&);
template std::unique_ptr<Solver> make_first_order_solver_on<CudaBackend>(const Problem&, FirstOrder,
                                                                         const ArrayOpener&);

}  // namespace sim::advection
