#pragma once

// The bodies of the Planner's loops. A visit is twice an edge, plus 1 if it is taken from its second end.

#include <algorithm>
#include <cstdint>

#include "kernels/core/portable.h"
#include "kernels/edges/layout.h"

namespace sim::edges {

/// The index of the first of ascending keys, from `low` up to `high`, that is not below `key`.
SIM_INLINE int first_not_below(const int* keys, int low, int high, int key) {
  while (low < high) {
    const int middle = low + (high - low) / 2;
    if (keys[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

struct Number {
  int* to;

  SIM_INLINE void operator()(std::int64_t index) const { to[index] = static_cast<int>(index); }
};

struct CutIntoBlocks {
  int nodes;
  int parts;
  int* part_of;

  SIM_INLINE void operator()(std::int64_t node) const { part_of[node] = static_cast<int>(node * parts / nodes); }
};

struct Invert {
  const int* permutation;
  int* inverse;

  SIM_INLINE void operator()(std::int64_t index) const { inverse[permutation[index]] = static_cast<int>(index); }
};

/// Of each run of `keys_a_run` keys.
struct FindStarts {
  const int* keys;
  int count;
  int keys_a_run;
  int* starts;

  SIM_INLINE void operator()(std::int64_t run) const {
    starts[run] = first_not_below(keys, 0, count, static_cast<int>(run) * keys_a_run);
  }
};

/// The user's graph, by place.
struct Placed {
  const Ends* edges;
  const int* place_of;
  const int* part_at;

  [[nodiscard]] SIM_INLINE int from(int visit) const { return place_of[edges[visit / 2][visit % 2]]; }
  [[nodiscard]] SIM_INLINE int to(int visit) const { return from(visit ^ 1); }
  [[nodiscard]] SIM_INLINE bool is_cut(int visit) const { return part_at[from(visit)] != part_at[to(visit)]; }
};

struct Tally {
  int count = 0;

  SIM_HOST_DEVICE void merge(const Tally& other) { count += other.count; }
};

struct CountCuts {
  Placed graph;

  SIM_INLINE Tally operator()(std::int64_t edge) const { return {graph.is_cut(2 * static_cast<int>(edge)) ? 1 : 0}; }
};

struct KeyByNode {
  Placed graph;
  int* keys;
  int* visits;

  SIM_INLINE void operator()(std::int64_t visit) const {
    visits[visit] = static_cast<int>(visit);
    keys[visit] = graph.from(visits[visit]);
  }
};

/// A part's edges are dealt into `piles`, so that those of one node do not meet in a warp's atomic additions.
struct KeyByPart {
  Placed graph;
  int piles;
  bool cut_edges_twice;
  int unwanted;  ///< the key for the second visit of an edge that is not cut
  int* keys;
  int* visits;

  SIM_INLINE void operator()(std::int64_t index) const {
    const int visit = visits[index] = static_cast<int>(cut_edges_twice ? index : 2 * index);
    const bool wanted = visit % 2 == 0 || graph.is_cut(visit);
    keys[index] = wanted ? graph.part_at[graph.from(visit)] * piles + visit / 2 % piles : unwanted;
  }
};

struct ListEnds {
  Placed graph;
  const int* visit_at;
  Ends* ends;

  SIM_INLINE void operator()(std::int64_t slot) const {
    ends[slot] = {graph.from(visit_at[slot]), graph.to(visit_at[slot])};
  }
};

struct ListOthers {
  Placed graph;
  const int* visit_at;
  int* others;

  SIM_INLINE void operator()(std::int64_t slot) const { others[slot] = graph.to(visit_at[slot]); }
};

/// From slots that lie node by node, to the order that kSliceNodes describes.
struct Interleave {
  Placed graph;
  Layout layout;
  const int* by_node;
  int* interleaved;

  SIM_INLINE void operator()(std::int64_t slot) const {
    const int node = graph.from(by_node[slot]);
    const int turn = static_cast<int>(slot) - layout.slot_starts[node];
    const int part = graph.part_at[node];
    const int first = node - (node - layout.part_starts[part]) % kSliceNodes;
    const int end = std::min(first + kSliceNodes, layout.part_starts[part + 1]);
    int place = layout.slot_starts[first];
    for (int mate = first; mate < end; ++mate)
      place += std::min(layout.slot_starts[mate + 1] - layout.slot_starts[mate], mate < node ? turn + 1 : turn);
    interleaved[place] = by_node[slot];
  }
};

struct ListParts {
  Placed graph;
  const int* visit_at;
  int* parts;

  SIM_INLINE void operator()(std::int64_t slot) const { parts[slot] = graph.part_at[graph.from(visit_at[slot])]; }
};

/// Of ascending pairs of a node and a part that visits it: the part, once, if the node lies outside it.
struct KeyHalo {
  const int* part_at;
  const int* nodes;
  const int* visitors;
  int unwanted;
  int* keys;

  SIM_INLINE void operator()(std::int64_t pair) const {
    const bool repeated = pair > 0 && nodes[pair - 1] == nodes[pair] && visitors[pair - 1] == visitors[pair];
    keys[pair] = repeated || part_at[nodes[pair]] == visitors[pair] ? unwanted : visitors[pair];
  }
};

struct ListOthersInTile {
  Placed graph;
  Layout layout;
  const int* visit_at;
  std::uint16_t* others;

  SIM_INLINE void operator()(std::int64_t slot) const {
    const int part = graph.part_at[graph.from(visit_at[slot])];
    const int other = graph.to(visit_at[slot]);
    const int halo_start = layout.halo_starts[part];
    const int as_if_placed = graph.part_at[other] == part
                                 ? other
                                 : layout.part_starts[part + 1] - halo_start +
                                       first_not_below(layout.halo, halo_start, layout.halo_starts[part + 1], other);
    others[slot] = static_cast<std::uint16_t>(as_if_placed - layout.part_starts[part]);
  }
};

}  // namespace sim::edges
