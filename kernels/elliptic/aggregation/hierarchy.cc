#include "kernels/elliptic/aggregation/hierarchy.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/elliptic/aggregation/block.h"
#include "kernels/elliptic/aggregation/networks.h"

namespace sim::elliptic::aggregation {
namespace {

constexpr std::int64_t kBlocksATask = 1024;

// Builds the next level from a network, on all cores. The result does not depend on their number.
template <class Network>
class Coarsener {
 public:
  Coarsener(const Network& fine, const Coarsening& places, int dimensions, const Recipe& recipe)
      : fine_(fine),
        places_(places.cells()),
        blocks_(places.next().cells()),
        halves_{places.halves(0), places.halves(1), places.halves(2)},
        dimensions_(dimensions),
        recipe_(recipe) {}

  std::pair<Family, GraphNetwork> run() && {
    split_blocks();
    list_children();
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
          const std::int64_t place = index_in(places_, x, y, z);
          for (int node = fine_.first_node(place); node < fine_.first_node(place + 1); ++node)
            nodes.push_back({node, {x, y, z}});
        }
      }
    }
  }

  void split_blocks() {
    family_.parents.resize(fine_.size());
    thresholds_.resize(fine_.size());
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
    const std::array<int, 3> position = position_of(block);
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
  Extent blocks_;
  std::array<bool, 3> halves_;
  int dimensions_;
  Recipe recipe_;
  Bulk<double> thresholds_;          // by fine node
  Bulk<std::uint8_t> halves_taken_;  // by coarse node: a bit for each half of the block along each axis
  Family family_;
  GraphNetwork coarse_;
};

}  // namespace

std::vector<CoarseLevel> make_hierarchy(const Medium& medium, const Recipe& recipe) {
  const int dimensions = medium.grid.dimensions;
  Coarsening places(medium.grid, recipe.stretch);
  const GridNetwork cells{medium};
  auto current = Coarsener(cells, places, dimensions, recipe).run();
  std::vector<CoarseLevel> levels;
  while (true) {
    auto [family, network] = std::move(current);
    const bool last = network.size() <= kDirectNodes;
    places = places.next();
    current = last ? decltype(current)() : Coarsener(network, places, dimensions, recipe).run();
    Colouring colouring = colour(network.graph, network.parity);
    levels.push_back({std::move(family), std::move(network.graph), std::move(colouring)});
    if (last) return levels;
  }
}

}  // namespace sim::elliptic::aggregation
