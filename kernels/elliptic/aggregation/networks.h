#pragma once

// The two forms of a level that is being coarsened. In both, nodes are numbered in the order of their places.

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/elliptic/aggregation/hierarchy.h"

namespace sim::elliptic::aggregation {

/// The axis of an edge between two nodes of one place.
constexpr int kWithinPlace = 3;

struct Node {
  int index;
  std::array<int, 3> place;  ///< among the rank's own
};

/// A node's couplings to zero: through the walls of each axis, and by absorption.
using Grounds = std::array<double, 4>;

/// The grid itself, with one node a place. It borrows the medium.
struct GridNetwork {
  const Medium& medium;
  Cuboid places;  ///< the rank's own, in the whole level
  Extent corner;  ///< of those in the medium, whose other cells are ghosts
  Contacts contacts;

  [[nodiscard]] int held() const { return static_cast<int>(medium.grid.cell_count()); }
  [[nodiscard]] Extent in_medium(const Extent& place) const {
    return {corner[0] + place[0], corner[1] + place[1], corner[2] + place[2]};
  }
  /// The first, and the end.
  [[nodiscard]] std::pair<int, int> nodes_at(const Extent& place) const {
    const auto node = static_cast<int>(Cuboid{{}, medium.grid.cells}.index_of(in_medium(place)));
    return {node, node + 1};
  }

  /// Calls `visit(neighbour, coupling, axis)` for each edge.
  template <class Visit>
  void for_each_edge(const Node& node, const Visit& visit) const {
    for (int side = 0; side < 2 * medium.grid.dimensions; ++side) {
      const std::int64_t other = medium.neighbour(in_medium(node.place), side / 2, side % 2 == 0 ? -1 : 1);
      const double coupling = other < 0 ? 0 : medium.between(side / 2, node.index, other);
      if (coupling > 0) visit(static_cast<int>(other), coupling, side / 2);
    }
  }

  [[nodiscard]] Grounds grounds(const Node& node) const {
    const auto walls = [&](int axis) { return medium.to_walls(axis, corner[axis] + node.place[axis], node.index); };
    return {walls(0), walls(1), walls(2), medium.absorption[node.index]};
  }
};

/// A graph, with what is needed to coarsen it further.
struct GraphNetwork {
  Cuboid places;
  Contacts contacts;
  int ghosts = 0;
  Graph graph;
  Bulk<int> first_nodes;    ///< by place, and one more
  Bulk<std::uint8_t> axes;  ///< by edge
  Bulk<Grounds> node_grounds;
  Bulk<std::uint8_t> parity;  ///< of each node's place

  [[nodiscard]] int size() const { return graph.size(); }
  [[nodiscard]] int held() const { return size() + ghosts; }
  [[nodiscard]] std::pair<int, int> nodes_at(const Extent& place) const {
    const std::int64_t index = Cuboid{{}, places.sides}.index_of(place);
    return {first_nodes[index], first_nodes[index + 1]};
  }

  template <class Visit>
  void for_each_edge(const Node& node, const Visit& visit) const {
    for (std::int64_t edge = graph.first_edge[node.index]; edge < graph.first_edge[node.index + 1]; ++edge)
      visit(graph.neighbours[edge], graph.couplings[edge], axes[edge]);
  }

  [[nodiscard]] Grounds grounds(const Node& node) const { return node_grounds[node.index]; }
};

}  // namespace sim::elliptic::aggregation
