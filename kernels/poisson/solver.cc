#include "kernels/poisson/solver.h"

namespace sim::poisson {

std::unique_ptr<Solver> make_solver(const Problem& problem, Target target, const ArrayOpener& open_array) {
  return dispatch(target, [&]<class Backend, class Real>() {
    return make_solver_on<Backend>(problem, kPrecisionOf<Real>, target.ranks, open_array);
  });
}

}  // namespace sim::poisson
