#pragma once

#include <array>
#include <concepts>
#include <cstdint>

#include "kernels/core/portable.h"
#include "kernels/edges/layout.h"

namespace sim::edges {

/// A graph that is given by a search, on either device, for the neighbours of one node.
///
/// - `list(node, row, room)` leaves its neighbours in `row` and returns how many, or returns at least `room` to ask for
///   a longer row. Each must list the node in turn, and none may be the node itself. A row is aligned for kRowLanes
///   ints.
/// - `position(node)` is for COORDINATE.
template <class N>
concept Neighbourhood = requires(const N& graph, int index, int* row) {
  { graph.list(index, row, index) } -> std::same_as<int>;
  { graph.position(index) } -> std::same_as<std::array<double, 3>>;
};

/// The places of each node's neighbours, in rows of one length, so that they are listed in one pass with no sort.
/// A row is padded with its own place, to a multiple of kRowLanes.
struct Rows {
  int* others = nullptr;
  int* counts = nullptr;
  int length = 0;

  [[nodiscard]] SIM_INLINE int* of(std::int64_t place) const { return others + place * length; }
};

/// GATHER reads the rows, and the other strategies the `ends`. A physics for it has no values by edge, and must add
/// nothing for an edge from a node to itself.
struct RowLayout : Layout {
  Rows rows{};
  std::int64_t entries = 0;  ///< of all rows

  /// The least that GATHER moves.
  template <class Physics>
  [[nodiscard]] double bytes_gathered() const {
    return static_cast<double>(entries) * sizeof(int) +
           static_cast<double>(nodes) * (sizeof(int) + sizeof(typename Physics::Node) + Physics::kFinishBytes);
  }
};

}  // namespace sim::edges
