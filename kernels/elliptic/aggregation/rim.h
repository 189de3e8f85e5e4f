#pragma once

// How the levels of a hierarchy reach across ranks. Aggregates never straddle a cut, so the levels are those that one
// rank would build. A rank numbers its own nodes first, and then ghosts: those of others that its edges lead to.

#include "kernels/elliptic/aggregation/networks.h"

namespace sim::elliptic::aggregation {

/// Given each fine node's parent on its own rank, gives the ghosts theirs among the coarse level's ghosts, which
/// follow its `size` nodes. Returns that level's contacts.
Contacts adopt_ghosts(Ranks& ranks, const Contacts& fine, Bulk<int>& parents, int size);

int count_ghosts(const Contacts& contacts);

/// For each node and ghost, the index of its place in the whole level.
Bulk<std::int64_t> places_in_whole(Ranks& ranks, const GraphNetwork& network, const Extent& whole);

struct Gathered {
  GraphNetwork network;  ///< on rank 0, the whole level
  Contacts contacts;     ///< from each rank's nodes to those
};

Gathered gather(Ranks& ranks, const GraphNetwork& network, const Extent& whole);

}  // namespace sim::elliptic::aggregation
