#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/device/tabulate.h"
#include "kernels/device/target.h"
#include "kernels/edges/layout.h"
#include "kernels/solver/solver.h"

namespace sim::edges {

/// Hubs, nodes without edges, repeated edges and loops are all allowed.
struct Graph {
  int nodes = 0;  ///< at least one
  int edge_count = 0;
  const Ends* edges = nullptr;                         ///< in the back end's memory
  std::span<const std::array<double, 3>> positions{};  ///< on the host; only COORDINATE needs them
};

/// What making a plan cost, and gave.
struct Report {
  std::int64_t edges = 0;
  int parts = 0;
  std::int64_t cut_edges = 0;
  double partition_seconds = 0;
  double reorder_seconds = 0;

  [[nodiscard]] std::vector<Scalar> metrics() const {
    return {{"edges", static_cast<double>(edges)},
            {"parts", static_cast<double>(parts)},
            {"cut_edge_share", edges > 0 ? static_cast<double>(cut_edges) / static_cast<double>(edges) : 0},
            {"partition_seconds", partition_seconds},
            {"reorder_seconds", reorder_seconds}};
  }
};

/// A graph, partitioned and renumbered on a device for one strategy. `reduce(backend, plan.layout, physics)`, from
/// cpu_loops.h or cuda_loops.cuh, runs a loop over it. A solver keeps its arrays by place and by slot.
template <class Backend>
struct Plan {
  template <class T>
  using Buffer = BufferOf<Backend, T>;

  Layout layout;
  Report report;
  Buffer<int> node_at{};   ///< the user's node at each place
  Buffer<int> visit_at{};  ///< for each slot: twice the user's edge, plus 1 if it is reversed; the solver may free it

  // What the layout borrows.
  Buffer<int> part_starts{};
  Buffer<int> slot_starts{};
  Buffer<Ends> ends{};
  Buffer<int> others{};
  Buffer<std::uint16_t> others_in_tile{};
  Buffer<int> halo_starts{};
  Buffer<int> halo{};
  Buffer<std::byte> sums{};
};

/// Waits for the device. With GATHER, each node adds its edges in the user's order, whatever the parts are.
/// `precision` only keys the tuner's choice.
Plan<CpuBackend> make_plan(CpuBackend& backend, const Graph& graph, const Settings& settings, Footprint footprint,
                           Precision precision);
Plan<CudaBackend> make_plan(CudaBackend& backend, const Graph& graph, const Settings& settings, Footprint footprint,
                            Precision precision);

}  // namespace sim::edges
