#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "kernels/spectral/plan.h"

namespace sim::spectral {

/// Inverse transforms, one pass over the cells, and forward transforms. A device may do those a few rows at a time,
/// so that the cells never leave its cache.
struct RoundTrip {
  /// The one that the actions start with, if there is one.
  static std::optional<RoundTrip> at_start_of(std::span<const Action> actions);

  [[nodiscard]] std::size_t action_count() const { return inverses.size() + 1 + forwards.size(); }

  std::vector<Inverse> inverses;
  Assign assign{Space::kCells, {}};
  std::vector<Forward> forwards;
};

/// Returns a function that queues the whole trip, or an empty one if the back end would gain nothing on this grid.
template <class Real>
std::function<void()> fuse(CpuBackend& backend, const RoundTrip& trip, Plan& plan,
                           const pointwise::Bindings<Real>& bindings);

template <class Real>
std::function<void()> fuse(CudaBackend& /*backend*/, const RoundTrip& /*trip*/, Plan& /*plan*/,
                           const pointwise::Bindings<Real>& /*bindings*/) {
  return {};  // see lines.h
}

}  // namespace sim::spectral
