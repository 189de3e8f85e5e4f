#pragma once

// The yardsticks of a spectral step: the libraries' own real transform, there and back, and nothing else.

#include <functional>

#include "kernels/field/grid.h"

namespace sim::testing {

/// Runs so many pairs, and returns the seconds that they took.
using BarePair = std::function<double(int pairs)>;

/// With plans that FFTW has measured, on OpenMP's number of threads.
BarePair bare_fftw_pair(const Grid& grid, Precision precision);
/// Replayed as a CUDA graph, so that launches do not count.
BarePair bare_cufft_pair(const Grid& grid, Precision precision);

}  // namespace sim::testing
