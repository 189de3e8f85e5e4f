#include "kernels/euler/solver.h"

#include "kernels/device/devices.h"
#include "kernels/edges/cpu_loops.h"

namespace sim::euler {

Setup prepare(const Problem& problem, Precision precision, const ArrayOpener& open_array) {
  const Timer timer("prepare the mesh");
  const Stopwatch watch;
  Domain domain = make_domain(problem, open_array);
  std::vector<Primitives> start = read_start(problem, domain, precision, open_array);
  return {std::move(domain), std::move(start), watch.seconds()};
}

std::unique_ptr<Solver> make_solver_from(const Problem& problem, Target target, const Setup& setup) {
  return dispatch(target, [&]<class Backend, class Real>() { return make_solver_on<Backend, Real>(problem, setup); });
}

std::unique_ptr<Solver> make_solver(const Problem& problem, Target target, const ArrayOpener& open_array) {
  return make_solver_from(problem, target, prepare(problem, target.precision, open_array));
}

}  // namespace sim::euler
