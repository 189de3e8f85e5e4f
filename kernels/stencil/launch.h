#pragma once

#include <functional>
#include <span>

#include "kernels/device/target.h"
#include "kernels/stencil/plan.h"

namespace sim::stencil {

/// The device memory of a plan's arrays, and of its results.
template <class Real>
struct Arrays {
  std::span<Real* const> stored;
  std::span<Real* const> results;

  /// Of a layer that is one or the other.
  [[nodiscard]] Real* of(const Layer& layer) const {
    return (layer.kind == Layer::Kind::kResult ? results : stored)[layer.index];
  }
};

/// Queues a pass. Its bits do not depend on the tiles or the threads.
template <class Real>
using Launch = std::function<void(const Arrays<Real>&, const Clock&)>;

// The launch is for a region of the plan's arrays, and may spoil results around that. It borrows the back end and
// the plan. The CPU interprets the stages with SIMD, and the GPU compiles them.
template <class Real>
Launch<Real> prepare_pass(CpuBackend& backend, const Plan& plan, const Pass& pass, const Cuboid& region);
template <class Real>
Launch<Real> prepare_pass(CudaBackend& backend, const Plan& plan, const Pass& pass, const Cuboid& region);

}  // namespace sim::stencil
