#pragma once

// Coarse levels for any medium, built on the host.
//
// A coarse node is an aggregate of the nodes in one block of 2 x 2 (x 2) places. A block has several if its nodes are
// only weakly coupled: two pores that pass through it, or two grains that nearly touch, each keep a value of their own.
// So the coarse levels are graphs.

#include <cstdint>
#include <vector>

#include "kernels/device/bulk.h"
#include "kernels/elliptic/coarsening.h"
#include "kernels/elliptic/medium.h"
#include "kernels/ranks/contacts.h"

namespace sim::elliptic::aggregation {

/// The last level has at most so many nodes, and is solved directly.
constexpr int kDirectNodes = 128;

struct Recipe {
  Stretch stretch;
  /// An edge is strong if it has this share of a node's mean coupling, for one of its two ends.
  double strength;
  /// Summing couplings gives a level twice the stiffness of the true problem along each halved axis. This undoes it.
  double softening;
};

constexpr Recipe kRobustRecipe{Stretch::kEvenOut, 0.4, 0.5};
constexpr Recipe kClassicRecipe{Stretch::kIgnore, 0, 1};

/// (A u)_i = ground_i u_i + the sum over the edges of i of coupling (u_i - u_neighbour).
struct Graph {
  Bulk<std::int64_t> first_edge;  ///< by node, and one more
  Bulk<int> neighbours;
  Bulk<double> couplings;
  Bulk<double> ground;

  [[nodiscard]] int size() const { return static_cast<int>(ground.size()); }
};

/// How the nodes of a finer level make up those of a coarser one.
struct Family {
  Bulk<int> parents;      ///< by fine node; -1 if it is another rank's, or has no edges, as smoothing solves for it
  Bulk<int> first_child;  ///< by coarse node, and one more
  Bulk<int> children;
};

/// The nodes in groups, with no edge inside a group.
struct Colouring {
  Bulk<int> nodes;
  std::vector<int> first;  ///< by colour, and one more
};

enum class Role : std::uint8_t {
  kWhole,       ///< one rank has it all
  kShared,      ///< each rank smooths its own nodes; see rim.h
  kHandedOver,  ///< each only restricts to its own nodes and corrects from them; rank 0 has them all as its next level
};

struct CoarseLevel {
  Family family;  ///< with the level before, or the grid's cells
  Graph graph;
  Colouring colouring;
  std::int64_t nodes_in_all = 0;
  Role role = Role::kWhole;
  Contacts contacts{};  ///< to the ghosts, or to rank 0's next level
};

/// The medium is the subdomain's, and must lie in host memory. There is at least one level.
std::vector<CoarseLevel> make_hierarchy(const Medium& medium, const Subdomain& domain, const Recipe& recipe);

/// Red and black as `parity` has them, and further colours only where that fails.
Colouring colour(const Graph& graph, const Bulk<std::uint8_t>& parity);
/// The same colours for a shared level, given the `places` of its nodes and ghosts in the whole.
Colouring colour(const Graph& graph, const Bulk<std::uint8_t>& parity, Ranks& ranks, const Contacts& contacts,
                 const Bulk<std::int64_t>& places);

/// A^-1 as a dense symmetric matrix. In each part of the graph that has no ground, one node is held at zero.
std::vector<double> invert(const Graph& graph);

}  // namespace sim::elliptic::aggregation
