#pragma once

#include <memory>
#include <type_traits>
#include <vector>

#include "kernels/edges/placement.h"
#include "kernels/edges/row_steps.h"

namespace sim::edges {

/// A plan for so many nodes whose edges change. It keeps its memory from one graph to the next, and sorts no edges.
/// `reduce(backend, plan.layout(), physics)`, from cpu_rows.h or cuda_rows.cuh, runs a loop over it. Borrows the back
/// end.
template <class Backend>
class ChangingPlan {
 public:
  /// `neighbours` is a guess of the most that a node has.
  ChangingPlan(Backend& backend, int nodes, int neighbours, const Settings& settings, Footprint footprint)
      : backend_(backend), settings_(settings), footprint_(footprint), counts_(ints(nodes + 1)) {
    layout_.strategy = settings.strategy;
    layout_.nodes = nodes;
    layout_.shared_memory_percent = settings.shared_memory_percent.value_or(-1);
    layout_.rows.counts = counts_.get();
    backend.for_each(1, Fill<int>{0, counts_.get() + nodes});
    make_rows_for(neighbours);
    sums_ = make_room_for_sums(backend, settings, footprint, layout_);
  }

  /// Partitions the graph and lists its edges; it waits for the device on the way. With GATHER, each node adds its
  /// edges in an order that depends only on the graph's.
  template <Neighbourhood N>
  void make(const N& graph) {
    const bool in_order = settings_.partitioner == Partitioner::kBlocks;
    if (!in_order || !placement_) place_nodes(graph);
    const Parts parts{placement_->part_at.get(), layout_.part_starts};
    list_rows<N>(
        {graph, {}, kept(), in_order ? nullptr : node_at(), in_order ? nullptr : placement_->place_of.get(), parts});
    if (settings_.strategy == Strategy::kGather) return;

    const Stopwatch watch;
    list_ends(std::is_same_v<Backend, CudaBackend> ? parts : Parts());
    if (settings_.strategy == Strategy::kPartitioned) {
      slot_starts_ = ints(layout_.parts + 1);
      backend_.for_each(layout_.parts + 1, StartParts{layout_.part_starts, row_starts_.get(), slot_starts_.get()});
      layout_.slot_starts = slot_starts_.get();
    }
    backend_.synchronize();
    reorder_seconds_ += watch.seconds();
  }

  [[nodiscard]] const RowLayout& layout() const { return layout_; }
  /// The graph's node at each place.
  [[nodiscard]] const int* node_at() const { return placement_->node_at.get(); }

  /// Of the last graph, with the times of all. Waits for the device.
  [[nodiscard]] Report report() const {
    const Parts parts{placement_->part_at.get(), layout_.part_starts};
    std::int64_t cut = backend_.reduce(layout_.nodes, MeasureCuts{layout_.rows, parts}).total;
    if (kept() != Kept::kToLaterPlaces) cut /= 2;
    std::int64_t edges = layout_.entries;
    if (kept() != Kept::kToLaterPlaces) edges -= kept() == Kept::kAll ? edges / 2 : cut;
    return {edges, layout_.parts, cut, partition_seconds_, reorder_seconds_};
  }

 private:
  using Ints = BufferOf<Backend, int>;

  [[nodiscard]] static Ints ints(std::int64_t count) { return Backend::template allocate<int>(count); }

  [[nodiscard]] Kept kept() const {
    if (settings_.strategy == Strategy::kGather) return Kept::kAll;
    return settings_.strategy == Strategy::kPartitioned ? Kept::kToLaterPlacesOrOtherParts : Kept::kToLaterPlaces;
  }

  void make_rows_for(int neighbours) {
    layout_.rows.length = row_length_for(neighbours);
    others_.reset();
    others_ = ints(std::int64_t{layout_.nodes} * layout_.rows.length);
    layout_.rows.others = others_.get();
  }

  template <class N>
  void place_nodes(const N& graph) {
    Graph given{layout_.nodes};
    std::vector<std::array<double, 3>> positions;
    backend_.synchronize();
    const Stopwatch watch;
    if (settings_.partitioner == Partitioner::kMetis) {
      list_rows<N>({graph, {}, Kept::kToLaterPlaces});
      list_ends({});
      given = {layout_.nodes, layout_.slots, layout_.ends};
    } else if (settings_.partitioner == Partitioner::kCoordinate) {
      const auto on_device = Backend::template allocate<std::array<double, 3>>(layout_.nodes);
      backend_.for_each(layout_.nodes, ListPositions<N>{graph, on_device.get()});
      given.positions = positions = to_host(backend_, on_device.get(), layout_.nodes);
    }
    placement_.reset();
    placement_ = std::make_unique<Placement<Backend>>(backend_, given, settings_, footprint_);
    placement_->describe_in(layout_);
    partition_seconds_ += watch.seconds() - placement_->reorder_seconds;
    reorder_seconds_ += placement_->reorder_seconds;
  }

  template <class N>
  void list_rows(ListRows<N> listing) {
    while (true) {
      listing.rows = layout_.rows;
      backend_.for_each(layout_.nodes, listing);
      const RowSizes sizes = backend_.reduce(layout_.nodes, MeasureRows{counts_.get()});
      layout_.entries = sizes.total;
      if (sizes.longest < layout_.rows.length) return;
      make_rows_for(sizes.longest);
    }
  }

  void list_ends(Parts interleaved) {
    if (layout_.entries > 2 * kMaxEdges) refuse_many_ends(layout_.entries);
    layout_.slots = static_cast<int>(layout_.entries);
    if (!row_starts_) row_starts_ = ints(layout_.nodes + 1);
    if (layout_.slots >= room_for_ends_) {
      room_for_ends_ = layout_.entries + layout_.entries / 16 + 1;
      ends_.reset();
      ends_ = Backend::template allocate<Ends>(room_for_ends_);
      layout_.ends = ends_.get();
    }
    sum_before_each(backend_, layout_.nodes + 1, counts_.get(), row_starts_.get());
    backend_.for_each(layout_.nodes, ListEndsOfRows{layout_.rows, row_starts_.get(), interleaved, ends_.get()});
  }

  Backend& backend_;
  Settings settings_;
  Footprint footprint_;
  RowLayout layout_;
  std::unique_ptr<Placement<Backend>> placement_;
  Ints counts_;  // with a zero after the last
  Ints others_;
  Ints row_starts_;
  Ints slot_starts_;
  BufferOf<Backend, Ends> ends_;
  std::int64_t room_for_ends_ = 0;
  BufferOf<Backend, std::byte> sums_;
  double partition_seconds_ = 0;
  double reorder_seconds_ = 0;
};

}  // namespace sim::edges
