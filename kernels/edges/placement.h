#pragma once

// The steps that fixed and changing plans share.

#include <algorithm>
#include <vector>

#include "kernels/core/stopwatch.h"
#include "kernels/device/fill_and_copy.h"
#include "kernels/device/instruments.h"
#include "kernels/device/sort.h"
#include "kernels/device/tabulate.h"
#include "kernels/edges/part_sizes.h"
#include "kernels/edges/partition.h"
#include "kernels/edges/plan.h"
#include "kernels/edges/planning_steps.h"

namespace sim::edges {

/// A graph's nodes, cut into parts and numbered part by part.
template <class Backend>
struct Placement {
  using Ints = BufferOf<Backend, int>;

  /// Waits for the device. Only METIS reads the graph's edges.
  Placement(Backend& backend, const Graph& graph, const Settings& settings, Footprint footprint)
      : node_at(Backend::template allocate<int>(graph.nodes)),
        place_of(Backend::template allocate<int>(graph.nodes)),
        part_at(Backend::template allocate<int>(graph.nodes)) {
    backend.synchronize();
    Stopwatch watch;
    partition(backend, graph, settings, choose_parts(settings, graph.nodes, footprint, machine_of(backend)));
    backend.synchronize();
    partition_seconds = watch.lap();
    renumber(backend, graph.nodes);
    reorder_seconds = watch.lap();
  }

  void describe_in(Layout& layout) const {
    layout.parts = parts;
    layout.part_starts = part_starts.get();
    layout.largest_part = largest_part;
  }

  Ints node_at;
  Ints place_of;
  Ints part_at;  ///< by place
  Ints part_starts;
  std::vector<int> starts_on_host;
  int parts = 0;
  int largest_part = 0;
  double partition_seconds = 0;
  double reorder_seconds = 0;

 private:
  // Leaves part_at by node.
  void partition(Backend& backend, const Graph& graph, const Settings& settings, PartSizes sizes) {
    const Timer timer("partition");
    parts = sizes.parts;
    if (settings.partitioner == Partitioner::kBlocks) {
      backend.for_each(graph.nodes, CutIntoBlocks{graph.nodes, parts, part_at.get()});
      return;
    }
    const std::vector<int> part_of =
        settings.partitioner == Partitioner::kCoordinate
            ? partition_by_coordinate(graph.positions, parts)
            : partition_by_metis(graph.nodes, to_host(backend, graph.edges, graph.edge_count), parts, sizes.most_nodes);
    parts = std::ranges::max(part_of) + 1;
    backend.upload(std::span(part_of), part_at.get());
  }

  void renumber(Backend& backend, int nodes) {
    const Timer timer("renumber");
    backend.for_each(nodes, Number{node_at.get()});
    sort_by_key(backend, nodes, parts - 1, part_at.get(), node_at.get());
    backend.for_each(nodes, Invert{node_at.get(), place_of.get()});
    part_starts = Backend::template allocate<int>(parts + 1);
    backend.for_each(parts + 1, FindStarts{part_at.get(), nodes, 1, part_starts.get()});
    starts_on_host = to_host(backend, part_starts.get(), parts + 1);
    for (int part = 0; part < parts; ++part)
      largest_part = std::max(largest_part, starts_on_host[part + 1] - starts_on_host[part]);
  }
};

/// Returns the memory for the sums that the strategy keeps outside registers and shared memory, if any, and lends it to
/// the layout.
template <class Backend>
BufferOf<Backend, std::byte> make_room_for_sums(Backend& backend, const Settings& settings, Footprint footprint,
                                                Layout& layout) {
  const Machine machine = machine_of(backend);
  const Strategy strategy = settings.strategy;
  if (strategy == Strategy::kGather || (strategy == Strategy::kPartitioned && machine.gpu)) return {};
  const int copies = machine.gpu ? settings.copies : std::min(settings.copies, machine.processors);
  layout.copies = strategy == Strategy::kReplicated ? copies : 1;
  const std::int64_t bytes = std::int64_t{layout.copies} * layout.nodes * footprint.sum_bytes;
  auto sums = Backend::template allocate<std::byte>(bytes);
  layout.sums = sums.get();
  backend.for_each(bytes, Fill<std::byte>{{}, layout.sums});
  return sums;
}

}  // namespace sim::edges
