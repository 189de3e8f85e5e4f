#include "kernels/elliptic/aggregation/hierarchy.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/elliptic/aggregation/block.h"
#include "kernels/elliptic/aggregation/rim.h"

namespace sim::elliptic::aggregation {
namespace {

constexpr std::int64_t kBlocksATask = 1024;
constexpr std::int64_t kNodesWorthSharing = 4096;

// Builds the next level from a network, on all cores. The result does not depend on their number.
template <class Network>
class Coarsener {
 public:
  Coarsener(const Network& fine, const Coarsening& places, int dimensions, const Recipe& recipe)
      : fine_(fine),
        places_(fine.places.sides),
        halves_{places.halves(0), places.halves(1), places.halves(2)},
        dimensions_(dimensions),
        recipe_(recipe) {
    coarse_.places = fine.places;
    for (int axis = 0; axis < 3; ++axis) {
      if (halves_[axis])
        coarse_.places = coarse_.places.with(axis, fine.places.first[axis] / 2, divide_up(fine.places.end(axis), 2));
    }
    blocks_ = coarse_.places.sides;
  }

  // With the other ranks, if it is given them.
  std::pair<Family, GraphNetwork> run(Ranks* ranks = nullptr) && {
    family_.parents.resize(fine_.held());
    if (ranks != nullptr) std::ranges::fill(family_.parents, -1);
    split_blocks();
    list_children();
    if (ranks != nullptr) meet_ghosts(*ranks);
    connect();
    return {std::move(family_), std::move(coarse_)};
  }

 private:
  struct Edge {
    int neighbour;
    std::uint8_t axis;
    double coupling;
  };

  [[nodiscard]] std::int64_t task_count() const { return divide_up(count_of(blocks_), kBlocksATask); }
  [[nodiscard]] std::array<int, 3> position_of(std::int64_t block) const {
    return Grid{.cells = blocks_}.position(block);
  }

  template <class Work>
  void for_each_task(const Work& work) const {
#pragma omp parallel for schedule(dynamic) if (task_count() > 1)
    for (std::int64_t task = 0; task < task_count(); ++task) work(task);
  }

  // Calls `visit(block, nodes)` for the blocks of a task.
  template <class Visit>
  void for_each_block(std::int64_t task, const Visit& visit) const {
    std::vector<Node> nodes;
    for (std::int64_t block = task * kBlocksATask; block < std::min((task + 1) * kBlocksATask, count_of(blocks_));
         ++block) {
      gather(position_of(block), nodes);
      visit(block, nodes);
    }
  }

  [[nodiscard]] int first_place(int axis, int block) const { return halves_[axis] ? 2 * block : block; }
  [[nodiscard]] int end_place(int axis, int block) const {
    return std::min(first_place(axis, block + 1), places_[axis]);
  }

  void gather(const std::array<int, 3>& block, std::vector<Node>& nodes) const {
    nodes.clear();
    for (int z = first_place(2, block[2]); z < end_place(2, block[2]); ++z) {
      for (int y = first_place(1, block[1]); y < end_place(1, block[1]); ++y) {
        for (int x = first_place(0, block[0]); x < end_place(0, block[0]); ++x) {
          for (auto [node, end] = fine_.nodes_at({x, y, z}); node < end; ++node) nodes.push_back({node, {x, y, z}});
        }
      }
    }
  }

  void split_blocks() {
    thresholds_.resize(fine_.held());
    Bulk<int>& first_nodes = coarse_.first_nodes;
    first_nodes.resize(count_of(blocks_) + 1);
    for_each_task([&](std::int64_t task) {
      BlockSplitter splitter(dimensions_, recipe_.strength);
      for_each_block(task, [&](std::int64_t block, const std::vector<Node>& nodes) {
        first_nodes[block + 1] = splitter.split(fine_, nodes, family_.parents.data(), thresholds_.data());
      });
    });
    std::partial_sum(first_nodes.begin(), first_nodes.end(), first_nodes.begin());
  }

  // Also turns the aggregates' numbers within their blocks into those of the coarse nodes.
  void list_children() {
    Bulk<int>& first_child = family_.first_child;
    first_child.resize(coarse_.first_nodes.back() + 1);
    halves_taken_.resize(coarse_.first_nodes.back());
    for_each_task([&](std::int64_t task) {
      for_each_block(task, [&](std::int64_t block, const std::vector<Node>& nodes) {
        for (const Node& node : nodes) {
          int& parent = family_.parents[node.index];
          if (parent < 0) continue;
          parent += coarse_.first_nodes[block];
          ++first_child[1 + parent];
          for (int axis = 0; axis < 3; ++axis) halves_taken_[parent] |= 1U << (2 * axis + node.place[axis] % 2);
        }
      });
    });
    std::partial_sum(first_child.begin(), first_child.end(), first_child.begin());
    family_.children.resize(first_child.back());
  }

  void meet_ghosts(Ranks& ranks) {
    coarse_.contacts = adopt_ghosts(ranks, fine_.contacts, family_.parents, coarse_.first_nodes.back());
    coarse_.ghosts = count_ghosts(coarse_.contacts);
    share(ranks, fine_.contacts, thresholds_);
    halves_taken_.resize(halves_taken_.size() + coarse_.ghosts);
    share(ranks, coarse_.contacts, halves_taken_);
  }

  void connect() {
    Graph& graph = coarse_.graph;
    const int size = coarse_.first_nodes.back();
    graph.first_edge.resize(size + 1);
    graph.ground.resize(size);
    coarse_.node_grounds.resize(size);
    coarse_.parity.resize(size);
    std::vector<std::vector<Edge>> found(task_count());
    for_each_task([&](std::int64_t task) {
      for_each_block(task, [&](std::int64_t block, const std::vector<Node>& nodes) {
        for (int parent = coarse_.first_nodes[block]; parent < coarse_.first_nodes[block + 1]; ++parent)
          make_node(parent, block, nodes, found[task]);
      });
    });

    std::partial_sum(graph.first_edge.begin(), graph.first_edge.end(), graph.first_edge.begin());
    graph.neighbours.resize(graph.first_edge.back());
    graph.couplings.resize(graph.first_edge.back());
    coarse_.axes.resize(graph.first_edge.back());
    for_each_task([&](std::int64_t task) {
      std::int64_t index = graph.first_edge[coarse_.first_nodes[task * kBlocksATask]];
      for (const Edge& edge : std::exchange(found[task], {})) {
        graph.neighbours[index] = edge.neighbour;
        graph.couplings[index] = edge.coupling;
        coarse_.axes[index++] = edge.axis;
      }
    });
  }

  void make_node(int parent, std::int64_t block, const std::vector<Node>& nodes, std::vector<Edge>& edges) {
    const std::ptrdiff_t first_edge = std::ssize(edges);
    const std::array<int, 3> position = coarse_.places.position(block);
    Grounds& grounds = coarse_.node_grounds[parent];
    int child = family_.first_child[parent];
    for (const Node& node : nodes) {
      if (family_.parents[node.index] != parent) continue;
      family_.children[child++] = node.index;
      std::ranges::transform(grounds, fine_.grounds(node), grounds.begin(), std::plus());
      add_edges(node, block, edges, first_edge);
    }
    for (int axis = 0; axis < 3; ++axis) {
      if (grew(parent, axis)) grounds[axis] *= recipe_.softening;
    }
    coarse_.graph.ground[parent] = std::reduce(grounds.begin(), grounds.end());
    coarse_.graph.first_edge[parent + 1] = std::ssize(edges) - first_edge;
    coarse_.parity[parent] = (position[0] + position[1] + position[2]) % 2;
  }

  // A grain or a gap stops growing once one aggregate spans it. Softening it further would correct far too much.
  [[nodiscard]] bool grew(int parent, int axis) const {
    if (axis == kWithinPlace) return grew(parent, 0) || grew(parent, 1) || grew(parent, 2);
    return (halves_taken_[parent] >> (2 * axis) & 3U) == 3;
  }

  // A weak edge is a thin barrier. Its resistance does not grow with the aggregates, so it is not softened.
  void add_edges(const Node& node, std::int64_t block, std::vector<Edge>& edges, std::ptrdiff_t first_edge) const {
    fine_.for_each_edge(node, [&](int neighbour, double coupling, int axis) {
      const int other = family_.parents[neighbour];
      if (other == family_.parents[node.index]) return;
      const bool strong = coupling >= std::min(thresholds_[node.index], thresholds_[neighbour]);
      if (strong && (grew(family_.parents[node.index], axis) || grew(other, axis))) coupling *= recipe_.softening;
      const auto known = std::ranges::find(edges.begin() + first_edge, edges.end(), other, &Edge::neighbour);
      if (known != edges.end()) {
        known->coupling += coupling;
        return;
      }
      const bool within = other >= coarse_.first_nodes[block] && other < coarse_.first_nodes[block + 1];
      edges.push_back({other, static_cast<std::uint8_t>(within ? kWithinPlace : axis), coupling});
    });
  }

  const Network& fine_;
  Extent places_;
  Extent blocks_{};
  std::array<bool, 3> halves_;
  int dimensions_;
  Recipe recipe_;
  Bulk<double> thresholds_;          // by fine node
  Bulk<std::uint8_t> halves_taken_;  // by coarse node: a bit for each half of the block along each axis
  Family family_;
  GraphNetwork coarse_;
};

class Builder {
 public:
  Builder(const Medium& medium, const Subdomain& domain, const Recipe& recipe)
      : dimensions_(medium.grid.dimensions), recipe_(recipe), places_(domain.whole(), recipe.stretch) {
    const GridNetwork cells{medium, domain.own(), domain.within(0).first, contacts_of(domain)};
    current_ = Coarsener(cells, places_, dimensions_, recipe).run(domain.is_split() ? &domain.ranks() : nullptr);
    if (domain.is_split()) add_shared_levels(domain.ranks(), domain.partition().halved(shift()));
    if (!domain.is_split()) places_ = places_.next();
    if (domain.rank() == 0) add_whole_levels();
  }

  std::vector<CoarseLevel> levels() && { return std::move(levels_); }

 private:
  [[nodiscard]] Extent shift() const {
    return {places_.halves(0) ? 1 : 0, places_.halves(1) ? 1 : 0, places_.halves(2) ? 1 : 0};
  }

  void add_shared_levels(Ranks& ranks, Partition partition) {
    for (places_ = places_.next(); true; places_ = places_.next()) {
      auto [family, network] = std::move(current_);
      // Only their owners correct from the ghosts, of which a level that is handed over has no values.
      std::ranges::replace_if(family.parents, [own = network.size()](int parent) { return parent >= own; }, -1);
      const std::int64_t nodes = ranks.sum(network.size());
      const auto can_go_on = [&](int axis) { return !places_.halves(axis) || partition.keeps_pairs(axis); };
      if (nodes <= kNodesWorthSharing || !std::ranges::all_of(std::array{0, 1, 2}, can_go_on)) {
        auto [whole, contacts] = gather(ranks, network, places_.cells());
        current_ = {Family(), std::move(whole)};
        Colouring all_alike{{}, {0, network.size()}};
        levels_.push_back({std::move(family), std::move(network.graph), std::move(all_alike), nodes, Role::kHandedOver,
                           std::move(contacts)});
        return;
      }
      current_ = Coarsener(network, places_, dimensions_, recipe_).run(&ranks);
      partition = partition.halved(shift());
      Colouring colouring = colour(network.graph, network.parity, ranks, network.contacts,
                                   places_in_whole(ranks, network, places_.cells()));
      levels_.push_back({std::move(family), std::move(network.graph), std::move(colouring), nodes, Role::kShared,
                         std::move(network.contacts)});
    }
  }

  void add_whole_levels() {
    for (bool last = false; !last; places_ = places_.next()) {
      auto [family, network] = std::move(current_);
      const int nodes = network.size();
      last = nodes <= kDirectNodes;
      current_ = last ? decltype(current_)() : Coarsener(network, places_, dimensions_, recipe_).run();
      Colouring colouring = colour(network.graph, network.parity);
      levels_.push_back({std::move(family), std::move(network.graph), std::move(colouring), nodes});
    }
  }

  int dimensions_;
  Recipe recipe_;
  Coarsening places_;
  std::pair<Family, GraphNetwork> current_;  // the level to add next
  std::vector<CoarseLevel> levels_;
};

}  // namespace

std::vector<CoarseLevel> make_hierarchy(const Medium& medium, const Subdomain& domain, const Recipe& recipe) {
  return Builder(medium, domain, recipe).levels();
}

}  // namespace sim::elliptic::aggregation
