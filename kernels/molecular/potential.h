#pragma once

#include "kernels/molecular/problem.h"

namespace sim::molecular {

/// Within the cutoff, the pair energy is u(r) + ε (24 force r/σ - energy).
struct Shifts {
  double force = 0;
  double energy = 0;
};

Shifts shifts_of(const Potential& potential);

/// What a uniform fluid beyond the cutoff adds, if the problem asks for it.
struct Tail {
  double energy = 0;  ///< of all atoms
  double pressure = 0;
};

Tail tail_of(const Problem& problem);

/// Atoms overlap if they are closer than this, from where the first step would throw them further than σ.
double overlap_distance(const Problem& problem);

}  // namespace sim::molecular
