#pragma once

#include <algorithm>
#include <array>
#include <concepts>

#include "kernels/core/unrolled.h"
#include "kernels/edges/settings.h"

namespace sim::edges {

/// What an edge adds to each of its ends.
template <class Sums>
struct Shares {
  Sums first;
  Sums second;
};

/// All that a solver supplies for one loop over edges, on either device. Nodes are named by their places in the Plan.
///
/// - `Node node(place)` loads what an edge needs of an end, and `Edge edge(slot)` what it needs of itself.
/// - `shares(first, second, edge)` is the arithmetic. An edge may be taken from either end, or once from each, so the
///   shares must swap when the edge is reversed.
/// - `finish(place, sums)` gets each node's total, once. It may write, but nothing that the other three read.
/// - `Sums` is a std::array of float or double. `kName`, and the `kFinishBytes` that finish() moves, are for profiles;
///   so is `kGatheredEdgeBytes`, if the first share loads other than an Edge.
///
/// For GATHER to give the same bits whether or not it stages, compile with --fmad=false, and fuse by multiply_add().
template <class P>
concept Physics = requires(const P& physics, int index, typename P::Sums sums) {
  { physics.node(index) } -> std::same_as<typename P::Node>;
  { physics.edge(index) } -> std::same_as<typename P::Edge>;
  {
    physics.shares(physics.node(index), physics.node(index), physics.edge(index))
  } -> std::same_as<Shares<typename P::Sums>>;
  physics.finish(index, sums);
  P::kName;
  P::kFinishBytes;
};

template <class Real, std::size_t kCount>
SIM_INLINE void add_to(std::array<Real, kCount>& sums, const std::array<Real, kCount>& more) {
  unrolled<kCount>([&](int index) { sums[index] += more[index]; });
}

/// A Node in shared memory, where a stride of an odd number of loads spreads neighbours over all banks.
template <class Node>
constexpr int kStagedBytes = sizeof(Node) + (sizeof(Node) / alignof(Node) % 2 == 0 ? alignof(Node) : 0);

template <Physics... All>
constexpr Footprint kFootprintOf{std::max({kStagedBytes<typename All::Node>...}),
                                 std::max({static_cast<int>(sizeof(typename All::Sums))...})};

}  // namespace sim::edges
