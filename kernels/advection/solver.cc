#include "kernels/advection/solver.h"

#include "kernels/advection/first_order_solver.h"

namespace sim::advection {

std::unique_ptr<Solver> make_solver(const Problem& problem, Target target, const ArrayOpener& open_array) {
  return dispatch(target, [&]<class Backend, class Real>() {
    return make_solver_on<Backend, Real>(problem, target.ranks, open_array);
  });
}

std::unique_ptr<Solver> make_first_order_solver(const Problem& problem, FirstOrder scheme, DeviceKind device,
                                                const ArrayOpener& open_array) {
  return dispatch({device, Precision::kFloat32}, [&]<class Backend, class Real>() {
    return make_first_order_solver_on<Backend>(problem, scheme, open_array);
  });
}

}  // namespace sim::advection
