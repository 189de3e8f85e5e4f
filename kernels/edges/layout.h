#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/edges/settings.h"

namespace sim::edges {

/// The nodes of an edge.
using Ends = std::array<int, 2>;

/// On a GPU, GATHER takes a part's nodes so many at a time. Their slots hold the first edge of each, then the second of
/// each that has one, and so on, so that a warp reads neighbouring slots, and a hub costs no padding.
constexpr int kSliceNodes = 32;

/// What the loops of a strategy read, in a device's memory. Nodes are named by place: part by part, and in the user's
/// order within each. A slot is one visit of an edge.
struct Layout {
  Strategy strategy{};
  int nodes = 0;
  int parts = 0;
  int slots = 0;
  int largest_part = 0;
  const int* part_starts = nullptr;
  const int* slot_starts = nullptr;  ///< of each node for GATHER, and of each part for PARTITIONED

  const Ends* ends = nullptr;   ///< by slot, except for GATHER; in PARTITIONED, the first is in the slot's part
  const int* others = nullptr;  ///< for GATHER, the far end of each slot

  /// In place of `others`, where a block first stages a tile in shared memory: its part, and then the halo of nodes
  /// that the part's edges lead to.
  const std::uint16_t* others_in_tile = nullptr;
  const int* halo_starts = nullptr;
  const int* halo = nullptr;
  int largest_tile = 0;

  int copies = 0;             ///< of the sums of all nodes
  std::byte* sums = nullptr;  ///< zero between loops
  int shared_memory_percent = -1;
  /// Whether a GPU's GATHER takes the last part first, to find in its cache what the loop before has just left there.
  bool backwards = false;

  /// The least that a loop moves.
  template <class Physics>
  [[nodiscard]] double bytes_moved() const {
    const std::size_t index = ends != nullptr ? sizeof(Ends) : sizeof(int) / (halo != nullptr ? 2 : 1);
    std::size_t edge = sizeof(typename Physics::Edge);
    if constexpr (requires { Physics::kGatheredEdgeBytes; })
      edge = strategy == Strategy::kGather ? Physics::kGatheredEdgeBytes : edge;
    return static_cast<double>(slots) * static_cast<double>(index + edge) +
           static_cast<double>(nodes) * static_cast<double>(sizeof(typename Physics::Node) + Physics::kFinishBytes);
  }
};

}  // namespace sim::edges
