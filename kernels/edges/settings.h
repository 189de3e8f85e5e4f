#pragma once

#include <cstdint>
#include <optional>

namespace sim::edges {

/// Each edge has two slots, which an int counts.
constexpr std::int64_t kMaxEdges = 1'000'000'000;
constexpr int kMaxCopies = 1024;

enum class Strategy : std::uint8_t { kAtomic, kGather, kReplicated, kPartitioned };
enum class Partitioner : std::uint8_t { kMetis, kBlocks, kCoordinate };

/// The fields are those of sim.v1.Reduction.
struct Settings {
  Strategy strategy = Strategy::kGather;
  Partitioner partitioner = Partitioner::kCoordinate;
  std::optional<int> parts{};
  int copies = 32;
  std::optional<int> shared_memory_percent{};
};

/// The most that any physics which an engine will run has for one node, in bytes.
struct Footprint {
  int node_bytes = 0;
  int sum_bytes = 0;
};

/// How large a graph is, or may be.
struct Size {
  std::int64_t nodes = 0;
  std::int64_t edges = 0;
};

/// How many values an engine keeps of each array by edge, at most.
constexpr std::int64_t most_slots(Strategy strategy, std::int64_t edges) {
  return strategy == Strategy::kGather || strategy == Strategy::kPartitioned ? 2 * edges : edges;
}

/// Bytes of the device's memory.
struct Memory {
  std::int64_t kept;
  std::int64_t while_planning;
};

constexpr Memory memory_of(const Settings& settings, Size size, Footprint footprint) {
  const std::int64_t slots = most_slots(settings.strategy, size.edges);
  const std::int64_t copies = settings.strategy == Strategy::kReplicated ? settings.copies : 1;
  return {size.nodes * (12 + copies * footprint.sum_bytes) + slots * 12, size.nodes * 32 + size.edges * 8 + slots * 28};
}

/// A ChangingPlan's row is taken so many entries at a time, by as many lanes of a warp or of a SIMD register.
constexpr int kRowLanes = 8;

/// The length of rows in which nodes with up to so many neighbours have some to spare.
constexpr int row_length_for(int neighbours) { return ((neighbours + neighbours / 8) / kRowLanes + 1) * kRowLanes; }

/// Bytes of the device's memory for a ChangingPlan, while it is made anew.
constexpr std::int64_t memory_of_rows(const Settings& settings, std::int64_t nodes, int most_neighbours,
                                      Footprint footprint) {
  const bool gather = settings.strategy == Strategy::kGather;
  const std::int64_t copies = settings.strategy == Strategy::kReplicated ? settings.copies : 1;
  const std::int64_t ends = !gather || settings.partitioner == Partitioner::kMetis ? most_neighbours : 0;
  return nodes * (64 + 4 * row_length_for(most_neighbours) + 8 * ends + (gather ? 0 : copies * footprint.sum_bytes));
}

}  // namespace sim::edges
