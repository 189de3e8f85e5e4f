#pragma once

// The levels of a cycle, spread over ranks. Each has a partition of its own. As its blocks get thin, neighbours give
// theirs to one rank and stand idle, until rank 0 has the whole level, and all that follow.

#include <vector>

#include "kernels/elliptic/geometric/tables.h"
#include "kernels/ranks/exchange.h"

namespace sim::elliptic::geometric {

/// What passes between ranks at a level that is split. A pass has a coarse array that covers just its own, halo and
/// all, while the next level's arrays have a full halo, or lie on another rank.
struct Crossing {
  Exchange halo;
  Exchange down;  ///< from the pass's coarse array to the next level
  Exchange up;
  bool odd_ring;  ///< its halo is smoothed in other colours than its owners smooth it
};

struct Shares {
  Tables tables;                    ///< of this rank's arrays, on the levels where it has any
  std::vector<Crossing> crossings;  ///< for the first of those, which are split
};

/// Given the whole grid's tables.
Shares shares_of(const Tables& whole, const Subdomain& domain);

}  // namespace sim::elliptic::geometric
