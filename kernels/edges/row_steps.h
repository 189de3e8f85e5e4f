#pragma once

// The bodies of a ChangingPlan's loops.

#include <algorithm>
#include <cstdint>

#include "kernels/edges/rows.h"

namespace sim::edges {

/// Which of a node's edges its row keeps.
enum class Kept : std::uint8_t { kAll, kToLaterPlaces, kToLaterPlacesOrOtherParts };

struct Parts {
  const int* part_at = nullptr;
  const int* starts = nullptr;

  [[nodiscard]] SIM_INLINE int start_around(int place) const { return starts[part_at[place]]; }
  [[nodiscard]] SIM_INLINE int end_around(int place) const { return starts[part_at[place] + 1]; }
};

/// A row that is too short gets only its count.
template <class Graph>
struct ListRows {
  static constexpr int kCost = 256;

  Graph graph;
  Rows rows;
  Kept kept;
  const int* node_at = nullptr;  ///< these two are null if each node is at its own place
  const int* place_of = nullptr;
  Parts parts{};

  SIM_INLINE void operator()(std::int64_t index) const {
    const int place = static_cast<int>(index);
    int* row = rows.of(place);
    int count = graph.list(node_at != nullptr ? node_at[place] : place, row, rows.length);
    if (count < rows.length) {
      if (kept != Kept::kAll || place_of != nullptr) count = keep_places(place, row, count);
      for (int entry = count; entry % kRowLanes != 0; ++entry) row[entry] = place;
    }
    rows.counts[place] = count;
  }

  SIM_INLINE int keep_places(int place, int* row, int found) const {
    int first_dropped = kept == Kept::kAll ? place : 0;
    if (kept == Kept::kToLaterPlacesOrOtherParts) first_dropped = parts.start_around(place);
    int count = 0;
    for (int entry = 0; entry < found; ++entry) {
      const int other = place_of != nullptr ? place_of[row[entry]] : row[entry];
      row[count] = other;
      count += static_cast<int>(other < first_dropped) | static_cast<int>(other > place);
    }
    return count;
  }
};

struct RowSizes {
  std::int64_t total = 0;
  int longest = 0;

  SIM_HOST_DEVICE void merge(const RowSizes& other) {
    total += other.total;
    longest = std::max(longest, other.longest);
  }
};

struct MeasureRows {
  static constexpr int kBytes = sizeof(int);

  const int* counts;

  SIM_INLINE RowSizes operator()(std::int64_t place) const { return {counts[place], counts[place]}; }
};

struct MeasureCuts {
  Rows rows;
  Parts parts;

  SIM_INLINE RowSizes operator()(std::int64_t index) const {
    const int place = static_cast<int>(index);
    const int first = parts.start_around(place);
    const int end = parts.end_around(place);
    int cut = 0;
    for (int entry = 0; entry < rows.counts[place]; ++entry)
      cut += static_cast<int>(rows.of(place)[entry] < first || rows.of(place)[entry] >= end);
    return {cut, cut};
  }
};

/// With `parts`, the edges of each slice of a part's nodes are cut into kSliceNodes runs, which are interleaved, so
/// that those of one node seldom meet in a warp's atomic additions.
struct ListEndsOfRows {
  static constexpr int kCost = 32;

  Rows rows;
  const int* row_starts;
  Parts parts;
  Ends* ends;

  SIM_INLINE void operator()(std::int64_t index) const {
    const int place = static_cast<int>(index);
    int base = 0;
    int run = 0;
    if (parts.starts != nullptr) {
      const int first = place - (place - parts.start_around(place)) % kSliceNodes;
      base = row_starts[first];
      run = (row_starts[std::min(first + kSliceNodes, parts.end_around(place))] - base) / kSliceNodes;
    }
    for (int entry = 0; entry < rows.counts[place]; ++entry) {
      const int rank = row_starts[place] - base + entry;
      ends[base + (rank < run * kSliceNodes ? rank % run * kSliceNodes + rank / run : rank)] = {place,
                                                                                                rows.of(place)[entry]};
    }
  }
};

struct StartParts {
  const int* part_starts;
  const int* row_starts;
  int* slot_starts;

  SIM_INLINE void operator()(std::int64_t part) const { slot_starts[part] = row_starts[part_starts[part]]; }
};

template <class Graph>
struct ListPositions {
  Graph graph;
  std::array<double, 3>* positions;

  SIM_INLINE void operator()(std::int64_t node) const { positions[node] = graph.position(static_cast<int>(node)); }
};

}  // namespace sim::edges
