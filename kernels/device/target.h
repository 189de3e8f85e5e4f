#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/core/error.h"
#include "kernels/field/array.h"

namespace sim {

// A back end owns a device's queue of work. Both offer the operations documented in cpu_backend.h, and an algorithm is
// a template over them, instantiated for CudaBackend in a .cu file.
class CpuBackend;
class CudaBackend;
class Ranks;

enum class DeviceKind : std::uint8_t { kCpu, kGpu };

/// Where a solver runs, and in which precision. The GPU is the one last given to use_gpu().
struct Target {
  DeviceKind device = DeviceKind::kCpu;
  Precision precision = Precision::kFloat64;
  Ranks* ranks = nullptr;  ///< for a problem of several blocks, one for each; the solver borrows them
};

/// Returns `action.operator()<Backend, Real>()` for the target's back end and number type.
template <class Action>
decltype(auto) dispatch(Target target, const Action& action) {
  return with_real(target.precision, [&]<class Real>(Real) {
    if (target.device == DeviceKind::kCpu) return action.template operator()<CpuBackend, Real>();
#ifdef SIM_WITH_CUDA
    return action.template operator()<CudaBackend, Real>();
#else
    throw Error(Reason::kNoSuchDevice, "this build has no CUDA");
#endif
  });
}

}  // namespace sim
