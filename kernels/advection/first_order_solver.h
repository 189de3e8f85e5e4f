#pragma once

#include <cmath>

#include "kernels/advection/first_order.h"
#include "kernels/advection/solver.h"

namespace sim::advection {

template <FirstOrder Scheme>
struct FirstOrderUpdate {
  Pass<float> pass;

  SIM_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const std::int64_t cell = std::int64_t{y + pass.moving.y_begin} * pass.moving.nx + x + pass.moving.x_begin;
    const float a = pass.u[cell] * pass.step_over_dx;
    const float b = pass.v[cell] * pass.step_over_dy;
    const float* here = pass.ink + cell;
    const int behind = a < 0 ? 1 : -1;
    const int below = b < 0 ? pass.moving.nx : -pass.moving.nx;
    const float twist = Scheme == FirstOrder::kBilinear ? here[behind + below] - here[behind] - here[below] + *here : 0;
    const float next =
        *here + std::abs(a) * (here[behind] - *here) + std::abs(b) * (here[below] - *here) + std::abs(a * b) * twist;
    pass.next[cell] = std::abs(next) < 1e-30F ? 0 : next;  // denormal tails would slow a CPU
  }
};

template <class Backend, FirstOrder Scheme>
class FirstOrderStepper {
 public:
  FirstOrderStepper(Backend& backend, const Region& /*moving*/, Surroundings /*surroundings*/) : backend_(backend) {}

  [[nodiscard]] static int steps_per_pass() { return 1; }
  void run(const Pass<float>& pass) {
    backend_.for_each({pass.moving.width(), pass.moving.height(), 1}, FirstOrderUpdate<Scheme>{pass});
  }

 private:
  Backend& backend_;
};

template <class Backend>
std::unique_ptr<Solver> make_first_order_solver_on(const Problem& problem, FirstOrder scheme,
                                                   const ArrayOpener& open_array) {
  using Upwind = AdvectionSolver<Backend, float, FirstOrderStepper<Backend, FirstOrder::kUpwind>>;
  using Bilinear = AdvectionSolver<Backend, float, FirstOrderStepper<Backend, FirstOrder::kBilinear>>;
  if (scheme == FirstOrder::kUpwind) return std::make_unique<Upwind>(problem, nullptr, open_array);
  return std::make_unique<Bilinear>(problem, nullptr, open_array);
}

extern template std::unique_ptr<Solver> make_first_order_solver_on<CudaBackend>(const Problem&, FirstOrder,
                                                                                const ArrayOpener&);

}  // namespace sim::advection
