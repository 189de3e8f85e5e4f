#include "kernels/transport/solver.h"

#include "kernels/core/fail.h"
#include "kernels/edges/cpu_loops.h"

namespace sim::transport {

std::unique_ptr<Solver> make_solver(const Problem& problem, Target target, const ArrayOpener& open_array) {
  if (problem.preconditioner == Preconditioner::kExactDilu && target.device != DeviceKind::kCpu)
    refuse("transport.preconditioner: DILU_EXACT runs only on the CPU; use DILU, or device: CPU");
  std::unique_ptr<Setup> setup = [&] {
    const Timer timer("prepare the mesh");
    return std::make_unique<Setup>(problem, open_array);
  }();
  return dispatch(
      target, [&]<class Backend, class Real>() { return make_solver_on<Backend>(std::move(setup), target.precision); });
}

}  // namespace sim::transport
