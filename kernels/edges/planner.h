#pragma once

#include <algorithm>
#include <climits>
#include <string>
#include <vector>

#include "kernels/edges/placement.h"

namespace sim::edges {

/// Makes one Plan, by stable sorts on its device.
template <class Backend>
class Planner {
 public:
  Planner(Backend& backend, const Graph& graph, const Settings& settings, Footprint footprint)
      : backend_(backend), graph_(graph), settings_(settings), footprint_(footprint) {}

  [[nodiscard]] Plan<Backend> make(Precision precision) && {
    const Timer timer("reorder");
    const Stopwatch watch;
    placement_.describe_in(layout_);
    const int cut_edges = backend_.reduce(graph_.edge_count, CountCuts{placed()}).count;
    settings_.strategy == Strategy::kGather ? list_by_node(precision) : list_by_part(cut_edges);
    plan_.sums = make_room_for_sums(backend_, settings_, footprint_, layout_);
    backend_.synchronize();
    plan_.report = {graph_.edge_count, layout_.parts, cut_edges, placement_.partition_seconds,
                    placement_.reorder_seconds + watch.seconds()};
    plan_.layout = layout_;
    plan_.node_at = std::move(placement_.node_at);
    plan_.part_starts = std::move(placement_.part_starts);
    return std::move(plan_);
  }

 private:
  using Ints = BufferOf<Backend, int>;

  static constexpr int kGpuPiles = 8;

  [[nodiscard]] static Ints ints(std::int64_t count) { return Backend::template allocate<int>(count + 1); }
  [[nodiscard]] Placed placed() const { return {graph_.edges, placement_.place_of.get(), placement_.part_at.get()}; }

  [[nodiscard]] Ints find_starts(const int* keys, int count, int runs, int keys_a_run = 1) {
    Ints starts = ints(runs);
    backend_.for_each(runs + 1, FindStarts{keys, count, keys_a_run, starts.get()});
    return starts;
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
    backend_.for_each(slots, KeyHalo{placed().part_at, nodes.get(), visitors.get(), layout_.parts, keys.get()});
    sort_by_key(backend_, slots, layout_.parts, keys.get(), nodes.get());
    Ints halo_starts = find_starts(keys.get(), slots, layout_.parts);
    const std::vector<int> starts = to_host(backend_, halo_starts.get(), layout_.parts + 1);
    const std::vector<int>& part_starts = placement_.starts_on_host;
    int largest = 0;
    for (int part = 0; part < layout_.parts; ++part)
      largest = std::max(largest, part_starts[part + 1] - part_starts[part] + starts[part + 1] - starts[part]);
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

  Backend& backend_;
  const Graph& graph_;
  const Settings& settings_;
  Footprint footprint_;
  Machine machine_ = machine_of(backend_);
  Plan<Backend> plan_{};
  Layout layout_{.strategy = settings_.strategy,
                 .nodes = graph_.nodes,
                 .shared_memory_percent = settings_.shared_memory_percent.value_or(-1)};
  Placement<Backend> placement_{backend_, graph_, settings_, footprint_};
};

}  // namespace sim::edges
