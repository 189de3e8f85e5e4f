#include "kernels/stencil/machine_on.h"

namespace sim::stencil {

std::unique_ptr<Machine> make_machine(Plan& plan, Target target, const ArrayOpener& open_array) {
  return dispatch(target,
                  [&]<class Backend, class Real>() { return make_machine_on<Backend, Real>(plan, open_array); });
}

}  // namespace sim::stencil
