#include "kernels/device/cpu_backend.h"
#include "kernels/elliptic/methods.h"

namespace sim::elliptic {

template std::unique_ptr<LinearSolver> make_linear_solver(CpuBackend&, const Medium&, const Subdomain&,
                                                          const Settings&);
template std::unique_ptr<Cycle<double>> make_direct_solver(CpuBackend&, const Medium&);

}  // namespace sim::elliptic
