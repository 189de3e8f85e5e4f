#pragma once

#include <vector>

#include "tests/support/plain_advection.h"

namespace sim::testing {

struct SampleRuns {
  std::vector<double> seconds;
  std::vector<double> ink;
};

/// The yardstick: the contest-style kernel in float32, with a thread a cell, 16 x 16 blocks and a launch a step.
/// The problem has walls, dt = dx = dy = 1, and sides that are multiples of 16.
SampleRuns run_sample_kernel(const AdvectionCase& problem, int repeats);

}  // namespace sim::testing
