#pragma once

// The partitioners that run on the host. Each gives the part of every node, and the same parts every time.

#include <array>
#include <span>
#include <vector>

#include "kernels/edges/layout.h"

namespace sim::edges {

/// Parts whose sizes differ by at most one. `parts` is at most the number of nodes.
std::vector<int> partition_by_coordinate(std::span<const std::array<double, 3>> positions, int parts);

/// Parts with few edges between them. Some may be empty, and any with more than `most_nodes` is cut into further ones.
std::vector<int> partition_by_metis(int nodes, std::span<const Ends> edges, int parts, int most_nodes);

}  // namespace sim::edges
