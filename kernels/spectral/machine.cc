#include "kernels/spectral/machine_on.h"

namespace sim::spectral {

std::unique_ptr<Machine> make_machine(Plan& plan, Target target) {
  return dispatch(target, [&]<class Backend, class Real>() { return make_machine_on<Backend, Real>(plan); });
}

}  // namespace sim::spectral
