#include "kernels/molecular/solver.h"

#include "kernels/edges/cpu_rows.h"

namespace sim::molecular {

std::unique_ptr<Solver> make_solver(const Problem& problem, Target target, const ArrayOpener& open_array) {
  const Start start = read_start(problem, open_array);
  return dispatch(target, [&]<class Backend, class Real>() { return make_solver_on<Backend, Real>(problem, start); });
}

}  // namespace sim::molecular
