#pragma once

#include <algorithm>
#include <climits>
#include <string>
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

/// Makes one Plan, by stable sorts on its device.
template <class Backend>
class Planner {
 public:
  Planner(Backend& backend, const Graph& graph, const Settings& settings, Footprint footprint, Machine machine)
      : backend_(backend), graph_(graph), settings_(settings), footprint_(footprint), machine_(machine) {}

  [[nodiscard]] Plan<Backend> make(Precision precision) && {
    backend_.synchronize();
    Stopwatch watch;
    partition();
    backend_.synchronize();
    const double partition_seconds = watch.lap();
    const Timer timer("reorder");
    place_nodes();
    const int cut_edges = backend_.reduce(graph_.edge_count, CountCuts{placed()}).count;
    settings_.strategy == Strategy::kGather ? list_by_node(precision) : list_by_part(cut_edges);
    make_room_for_sums();
    backend_.synchronize();
    plan_.report = {graph_.edge_count, layout_.parts, cut_edges, partition_seconds, watch.lap()};
    plan_.layout = layout_;
    return std::move(plan_);
  }

 private:
  using Ints = BufferOf<Backend, int>;

  static constexpr int kGpuPiles = 8;

  [[nodiscard]] static Ints ints(std::int64_t count) { return Backend::template allocate<int>(count + 1); }
  [[nodiscard]] Placed placed() const { return {graph_.edges, place_of_.get(), part_at_.get()}; }

  [[nodiscard]] Ints find_starts(const int* keys, int count, int runs, int keys_a_run = 1) {
    Ints starts = ints(runs);
    backend_.for_each(runs + 1, FindStarts{keys, count, keys_a_run, starts.get()});
    return starts;
  }

  void partition() {
    const Timer timer("partition");
    const PartSizes sizes = choose_parts(settings_, graph_.nodes, footprint_, machine_);
    layout_.parts = sizes.parts;
    if (settings_.partitioner == Partitioner::kBlocks) {
      backend_.for_each(graph_.nodes, CutIntoBlocks{graph_.nodes, sizes.parts, part_at_.get()});
      return;
    }
    const std::vector<int> part_of =
        settings_.partitioner == Partitioner::kCoordinate
            ? partition_by_coordinate(graph_.positions, sizes.parts)
            : partition_by_metis(graph_.nodes, to_host(backend_, graph_.edges, graph_.edge_count), sizes.parts,
                                 sizes.most_nodes);
    layout_.parts = std::ranges::max(part_of) + 1;
    backend_.upload(std::span(part_of), part_at_.get());
  }

  void place_nodes() {
    plan_.node_at = ints(graph_.nodes);
    backend_.for_each(graph_.nodes, Number{plan_.node_at.get()});
    sort_by_key(backend_, graph_.nodes, layout_.parts - 1, part_at_.get(), plan_.node_at.get());
    backend_.for_each(graph_.nodes, Invert{plan_.node_at.get(), place_of_.get()});
    plan_.part_starts = find_starts(part_at_.get(), graph_.nodes, layout_.parts);
    layout_.part_starts = plan_.part_starts.get();
    part_starts_ = to_host(backend_, layout_.part_starts, layout_.parts + 1);
    for (int part = 0; part < layout_.parts; ++part)
      layout_.largest_part = std::max(layout_.largest_part, part_starts_[part + 1] - part_starts_[part]);
  }

  void list_by_part(int cut_edges) {
    const bool twice = settings_.strategy == Strategy::kPartitioned;
    const int count = static_cast<int>(most_slots(settings_.strategy, graph_.edge_count));
    const int piles = machine_.gpu ? kGpuPiles : 1;
    const int unwanted = layout_.parts * piles;
    const Ints keys = ints(count);
    plan_.visit_at = ints(count);
    backend_.for_each(count, KeyByPart{placed(), piles, twice, unwanted, keys.get(), plan_.visit_at.get()});
    sort_by_key(backend_, count, unwanted, keys.get(), plan_.visit_at.get());
    plan_.slot_starts = find_starts(keys.get(), count, layout_.parts, piles);
    layout_.slot_starts = plan_.slot_starts.get();
    layout_.slots = graph_.edge_count + (twice ? cut_edges : 0);
    plan_.ends = Backend::template allocate<Ends>(layout_.slots + 1);
    backend_.for_each(layout_.slots, ListEnds{placed(), plan_.visit_at.get(), plan_.ends.get()});
    layout_.ends = plan_.ends.get();
  }

  void list_by_node(Precision precision) {
    const int slots = layout_.slots = 2 * graph_.edge_count;
    Ints keys = ints(slots);
    plan_.visit_at = ints(slots);
    backend_.for_each(slots, KeyByNode{placed(), keys.get(), plan_.visit_at.get()});
    sort_by_key(backend_, slots, graph_.nodes - 1, keys.get(), plan_.visit_at.get());
    plan_.slot_starts = find_starts(keys.get(), slots, graph_.nodes);
    layout_.slot_starts = plan_.slot_starts.get();
    if (machine_.gpu) {
      backend_.for_each(slots, Interleave{placed(), layout_, plan_.visit_at.get(), keys.get()});
      std::swap(keys, plan_.visit_at);
      if (choose_variant({"edge_gather", precision, {graph_.nodes, 1, 1}, {"staged", "direct"}}) == 0 && list_tiles())
        return;
    }
    plan_.others = std::move(keys);
    backend_.for_each(slots, ListOthers{placed(), plan_.visit_at.get(), plan_.others.get()});
    layout_.others = plan_.others.get();
  }

  // Returns false if a tile would leave a multiprocessor with one block, or its halo would seldom be read twice.
  [[nodiscard]] bool list_tiles() {
    const int slots = layout_.slots;
    const Ints nodes = ints(slots);
    const Ints visitors = ints(slots);
    const Ints keys = ints(slots);
    backend_.for_each(slots, ListOthers{placed(), plan_.visit_at.get(), nodes.get()});
    backend_.for_each(slots, ListParts{placed(), plan_.visit_at.get(), visitors.get()});
    sort_by_key(backend_, slots, graph_.nodes - 1, nodes.get(), visitors.get());
    backend_.for_each(slots, KeyHalo{part_at_.get(), nodes.get(), visitors.get(), layout_.parts, keys.get()});
    sort_by_key(backend_, slots, layout_.parts, keys.get(), nodes.get());
    Ints halo_starts = find_starts(keys.get(), slots, layout_.parts);
    const std::vector<int> starts = to_host(backend_, halo_starts.get(), layout_.parts + 1);
    int largest = 0;
    for (int part = 0; part < layout_.parts; ++part)
      largest = std::max(largest, part_starts_[part + 1] - part_starts_[part] + starts[part + 1] - starts[part]);
    if (largest > std::min(machine_.shared_bytes / 2 / footprint_.node_bytes, UINT16_MAX)) return false;
    if (starts.back() > slots / 2) return false;

    plan_.halo_starts = std::move(halo_starts);
    plan_.halo = ints(starts.back());
    backend_.for_each(starts.back(), Copy<int>{nodes.get(), plan_.halo.get()});
    plan_.others_in_tile = Backend::template allocate<std::uint16_t>(slots + 1);
    layout_.halo_starts = plan_.halo_starts.get();
    layout_.halo = plan_.halo.get();
    layout_.others_in_tile = plan_.others_in_tile.get();
    layout_.largest_tile = largest;
    backend_.for_each(slots, ListOthersInTile{placed(), layout_, plan_.visit_at.get(), plan_.others_in_tile.get()});
    return true;
  }

  void make_room_for_sums() {
    const Strategy strategy = settings_.strategy;
    if (strategy == Strategy::kGather || (strategy == Strategy::kPartitioned && machine_.gpu)) return;
    const int copies = machine_.gpu ? settings_.copies : std::min(settings_.copies, machine_.processors);
    layout_.copies = strategy == Strategy::kReplicated ? copies : 1;
    const std::int64_t bytes = std::int64_t{layout_.copies} * graph_.nodes * footprint_.sum_bytes;
    plan_.sums = Backend::template allocate<std::byte>(bytes);
    layout_.sums = plan_.sums.get();
    backend_.for_each(bytes, Fill<std::byte>{{}, layout_.sums});
  }

  Backend& backend_;
  const Graph& graph_;
  const Settings& settings_;
  Footprint footprint_;
  Machine machine_;
  Plan<Backend> plan_{};
  Layout layout_{.strategy = settings_.strategy,
                 .nodes = graph_.nodes,
                 .shared_memory_percent = settings_.shared_memory_percent.value_or(-1)};
  Ints part_at_ = ints(graph_.nodes);  // by node, until the nodes are placed
  Ints place_of_ = ints(graph_.nodes);
  std::vector<int> part_starts_;
};

}  // namespace sim::edges
