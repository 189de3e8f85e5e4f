#pragma once

#include <functional>
#include <memory>

#include "kernels/spectral/passes.h"

namespace sim::spectral {

/// Runs the passes that carry an array, with transforms of our own.
class Lines {
 public:
  Lines() = default;
  Lines(const Lines&) = delete;
  Lines& operator=(const Lines&) = delete;
  virtual ~Lines() = default;

  /// Returns a function that queues the pass. A leg alone uses any kernel of its axis that is there by its first run.
  virtual std::function<void()> prepare(const Pass& pass) = 0;
  /// Compiles kernels for the axes that have none.
  virtual void complete() = 0;
};

/// Null unless the grid suits them. They borrow the back end, the plan and the bound memory.
template <class Real>
std::unique_ptr<Lines> make_lines(CudaBackend& backend, Plan& plan, const pointwise::Bindings<Real>& bindings);

template <class Real>
std::unique_ptr<Lines> make_lines(CpuBackend& /*backend*/, Plan& /*plan*/,
                                  const pointwise::Bindings<Real>& /*bindings*/) {
  return nullptr;  // see round_trip.h
}

}  // namespace sim::spectral
