#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "kernels/elliptic/aggregation/networks.h"

namespace sim::elliptic::aggregation {

/// Divides the nodes of a block into aggregates, by joining along edges from the strongest down. An edge must be strong
/// for one of the two groups that it would join. So a poor conductor joins a good one, but never bridges two.
/// One thread at a time; it keeps its memory from block to block.
class BlockSplitter {
 public:
  BlockSplitter(int dimensions, double strength)
      : share_of_sum_(strength / (2 * dimensions)), most_weight_(1.25 * (1 << dimensions)) {}

  /// `nodes` must be in ascending order. Sets the number of each one's aggregate within the block, or -1, and that
  /// aggregate's least strong coupling. Returns the number of aggregates.
  template <class Network>
  int split(const Network& network, const std::vector<Node>& nodes, int* aggregates, double* thresholds) {
    survey(network, nodes);
    std::ranges::sort(edges_, [](const Edge& a, const Edge& b) {
      return std::tie(b.coupling, a.from, a.to) < std::tie(a.coupling, b.from, b.to);
    });
    for (const Edge& edge : edges_) join(root_of(edge.from), root_of(edge.to), edge.coupling);
    int count = 0;
    for (int member = 0; member < std::ssize(nodes); ++member) {
      const int root = root_of(member);
      if (root == member) aggregates[nodes[member].index] = groups_[root].weight > 0 ? count++ : -1;
      aggregates[nodes[member].index] = aggregates[nodes[root].index];
      thresholds[nodes[member].index] = groups_[root].threshold;
    }
    return count;
  }

 private:
  struct Edge {
    double coupling;
    int from, to;
  };

  struct Group {
    int root;
    double threshold;
    double weight;    // the sum of all couplings of its members
    double heaviest;  // the largest such sum of one member
  };

  template <class Network>
  void survey(const Network& network, const std::vector<Node>& nodes) {
    edges_.clear();
    groups_.clear();
    for (int member = 0; member < std::ssize(nodes); ++member) {
      double sum = 0;
      double largest = 0;
      network.for_each_edge(nodes[member], [&](int neighbour, double coupling, int /*axis*/) {
        sum += coupling;
        largest = std::max(largest, coupling);
        if (neighbour < nodes[member].index) return;
        const auto found = std::ranges::lower_bound(nodes.begin() + member, nodes.end(), neighbour, {}, &Node::index);
        if (found != nodes.end() && found->index == neighbour)
          edges_.push_back({coupling, member, static_cast<int>(found - nodes.begin())});
      });
      // A node's strongest edge is always strong, so that coarsening never stalls.
      groups_.push_back({member, std::min(share_of_sum_ * sum, largest), sum, sum});
    }
  }

  [[nodiscard]] int root_of(int member) const {
    while (groups_[member].root != member) member = groups_[member].root;
    return member;
  }

  // The limit on weight keeps a long chain from becoming one aggregate.
  void join(int one, int other, double coupling) {
    Group& kept = groups_[std::min(one, other)];
    Group& taken = groups_[std::max(one, other)];
    const double heaviest = std::max(kept.heaviest, taken.heaviest);
    if (one == other || coupling < std::min(kept.threshold, taken.threshold)) return;
    if (kept.weight + taken.weight > most_weight_ * heaviest) return;
    kept = {kept.root, std::max(kept.threshold, taken.threshold), kept.weight + taken.weight, heaviest};
    taken.root = kept.root;
  }

  double share_of_sum_;
  double most_weight_;
  std::vector<Edge> edges_;
  std::vector<Group> groups_;
};

}  // namespace sim::elliptic::aggregation
