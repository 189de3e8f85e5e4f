#pragma once

#include "kernels/fft/modes.h"
#include "kernels/ranks/subdomain.h"

namespace sim::fft {

/// Along the last axis, if there is another.
CutsAllowed cuts_for_slabs(const Grid& grid);

/// The most ranks that can each have some cells and some modes.
int most_slabs(const Grid& grid);

/// A rank's shares of a grid and of its spectrum. The cells are cut along the last axis, so that a rank can transform
/// along all others, and the modes along the axis before that. Both keep the order of their axes.
struct Slabs {
  /// As for a Subdomain, it borrows any ranks.
  Slabs(const Grid& grid, int count, Ranks* ranks);

  Subdomain cells;
  Subdomain modes;
};

}  // namespace sim::fft
