#include "kernels/elliptic/aggregation/rim.h"

#include <algorithm>
#include <numeric>

namespace sim::elliptic::aggregation {
namespace {

struct SentNode {
  std::int64_t place;
  int edges;
  std::uint8_t parity;
  double ground;
  Grounds grounds;
};

struct SentEdge {
  int neighbour;  // among all ranks' nodes, end to end
  std::uint8_t axis;
  double coupling;
};

std::vector<int> distinct_parents(const std::vector<int>& nodes, const Bulk<int>& parents) {
  std::vector<int> found;
  for (const int node : nodes) {
    if (parents[node] >= 0) found.push_back(parents[node]);
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

std::vector<int> run_of_nodes(int first, int count) {
  std::vector<int> nodes(count);
  std::iota(nodes.begin(), nodes.end(), first);
  return nodes;
}

// Puts the nodes in the order of their places, and returns where each has gone.
std::vector<int> assemble(const std::vector<SentNode>& nodes, const std::vector<SentEdge>& edges, GraphNetwork& whole) {
  whole.first_nodes.resize(whole.places.count() + 1);
  for (const SentNode& node : nodes) ++whole.first_nodes[node.place + 1];
  std::partial_sum(whole.first_nodes.begin(), whole.first_nodes.end(), whole.first_nodes.begin());
  std::vector<int> next(whole.first_nodes.begin(), whole.first_nodes.end());
  std::vector<int> numbers(nodes.size());
  Graph& graph = whole.graph;
  graph.first_edge.resize(nodes.size() + 1);
  graph.ground.resize(nodes.size());
  whole.node_grounds.resize(nodes.size());
  whole.parity.resize(nodes.size());
  for (std::size_t sent = 0; const SentNode& node : nodes) {
    const int number = numbers[sent++] = next[node.place]++;
    graph.first_edge[number + 1] = node.edges;
    graph.ground[number] = node.ground;
    whole.node_grounds[number] = node.grounds;
    whole.parity[number] = node.parity;
  }
  std::partial_sum(graph.first_edge.begin(), graph.first_edge.end(), graph.first_edge.begin());
  graph.neighbours.resize(edges.size());
  graph.couplings.resize(edges.size());
  whole.axes.resize(edges.size());
  for (auto edge = edges.begin(); const int number : numbers) {
    for (std::int64_t slot = graph.first_edge[number]; slot < graph.first_edge[number + 1]; ++slot, ++edge) {
      graph.neighbours[slot] = numbers[edge->neighbour];
      graph.couplings[slot] = edge->coupling;
      whole.axes[slot] = edge->axis;
    }
  }
  return numbers;
}

}  // namespace

Contacts adopt_ghosts(Ranks& ranks, const Contacts& fine, Bulk<int>& parents, int size) {
  share(ranks, fine, parents);
  Contacts coarse;
  for (const auto& [peer, sends, receives] : fine) {
    const std::vector<int> theirs = distinct_parents(receives, parents);
    for (const int ghost : receives) {
      int& parent = parents[ghost];
      if (parent >= 0) parent = size + static_cast<int>(std::ranges::lower_bound(theirs, parent) - theirs.begin());
    }
    coarse.push_back({peer, distinct_parents(sends, parents), run_of_nodes(size, static_cast<int>(theirs.size()))});
    size += static_cast<int>(theirs.size());
  }
  return coarse;
}

int count_ghosts(const Contacts& contacts) {
  int count = 0;
  for (const Contact& contact : contacts) count += static_cast<int>(contact.receives.size());
  return count;
}

Bulk<std::int64_t> places_in_whole(Ranks& ranks, const GraphNetwork& network, const Extent& whole) {
  Bulk<std::int64_t> places(network.held());
  for (std::int64_t place = 0; place < network.places.count(); ++place) {
    std::fill(places.begin() + network.first_nodes[place], places.begin() + network.first_nodes[place + 1],
              Cuboid{{}, whole}.index_of(network.places.position(place)));
  }
  share(ranks, network.contacts, places);
  return places;
}

Gathered gather(Ranks& ranks, const GraphNetwork& network, const Extent& whole) {
  const std::vector<int> sizes = ranks.gather_all(network.size());
  std::vector<int> numbers = run_of_nodes(std::reduce(sizes.begin(), sizes.begin() + ranks.rank()), network.held());
  share(ranks, network.contacts, numbers);
  const Bulk<std::int64_t> places = places_in_whole(ranks, network, whole);
  const Graph& graph = network.graph;
  std::vector<SentNode> nodes(network.size());
  for (int node = 0; node < network.size(); ++node) {
    nodes[node] = {places[node], static_cast<int>(graph.first_edge[node + 1] - graph.first_edge[node]),
                   network.parity[node], graph.ground[node], network.node_grounds[node]};
  }
  std::vector<SentEdge> edges(graph.neighbours.size());
  for (std::size_t edge = 0; edge < edges.size(); ++edge)
    edges[edge] = {numbers[graph.neighbours[edge]], network.axes[edge], graph.couplings[edge]};
  nodes = ranks.gather(std::move(nodes));
  edges = ranks.gather(std::move(edges));

  Gathered gathered{{}, {{0, run_of_nodes(0, network.size()), {}}}};
  if (ranks.rank() != 0) return gathered;
  gathered.network.places = {{}, whole};
  const std::vector<int> sorted = assemble(nodes, edges, gathered.network);
  gathered.contacts.resize(ranks.count());
  auto first = sorted.begin();
  for (int peer = 0; peer < ranks.count(); first += sizes[peer++]) {
    gathered.contacts[peer].peer = peer;
    gathered.contacts[peer].receives.assign(first, first + sizes[peer]);
  }
  return gathered;
}

}  // namespace sim::elliptic::aggregation
