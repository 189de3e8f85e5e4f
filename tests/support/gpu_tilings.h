#pragma once

#include <vector>

#include "kernels/advection/tiling.h"
#include "tests/support/plain_advection.h"

namespace sim::testing {

struct TiledRun {
  advection::Tiling tiling;
  bool chosen;  ///< whether a job would use it
  double seconds;
  bool same_bits;  ///< as the first tiling
};

/// Runs the problem on the GPU with every tile that fits, at every number of steps a pass up to `most_steps`.
template <class Real>
std::vector<TiledRun> run_every_tiling(const AdvectionCase& problem, int most_steps);

}  // namespace sim::testing
