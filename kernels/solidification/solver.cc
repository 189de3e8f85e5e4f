#include "kernels/solidification/solver.h"

namespace sim::solidification {

std::unique_ptr<Solver> make_solver(const Problem& problem, Target target, const ArrayOpener& open_array) {
  return dispatch(target,
                  [&]<class Backend, class Real>() { return make_solver_on<Backend, Real>(problem, open_array); });
}

}  // namespace sim::solidification
