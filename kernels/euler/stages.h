#pragma once

// The Runge-Kutta schemes. A stage gives U = U0 + mix (U - U0) - weight dt R(U) / volume.

#include <array>
#include <span>

#include "kernels/euler/problem.h"

namespace sim::euler {

struct Stage {
  double weight;
  double mix = 0;
  double fresh = 1;  ///< the share of JST's dissipation that is computed anew; the rest is the last stage's
};

/// Shu and Osher's third order, which makes no extrema that Euler's method would not.
constexpr std::array<Stage, 3> kTimeAccurate{{{1}, {0.25, 0.25}, {2.0 / 3, 2.0 / 3}}};
/// Its limit with upwind fluxes.
constexpr double kMaxCourant = 1.25;

/// Martinelli's, which is stable up to 4 for waves and up to 9 for dissipation.
constexpr std::array<Stage, 5> kSteadyCentral{
    {{0.25, 0, 1}, {1.0 / 6, 0, 0}, {0.375, 0, 0.56}, {0.5, 0, 0}, {1, 0, 0.44}}};

/// Van Leer, Tai and Powell's, which best damps the short waves of first-order upwind fluxes.
constexpr std::array<Stage, 5> kSteadyUpwind{{{0.0533}, {0.1263}, {0.2375}, {0.4414}, {1}}};

constexpr int kMostStages = 5;

inline std::span<const Stage> stages_of(const Problem& problem) {
  if (problem.unsteady) return kTimeAccurate;
  return problem.scheme == Scheme::kJst ? kSteadyCentral : kSteadyUpwind;
}

}  // namespace sim::euler
