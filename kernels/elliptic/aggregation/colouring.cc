#include <algorithm>
#include <numeric>

#include "kernels/elliptic/aggregation/hierarchy.h"

namespace sim::elliptic::aggregation {

Colouring colour(const Graph& graph, const Bulk<std::uint8_t>& parity) {
  Bulk<int> colours(graph.size());
  std::vector<int> barred_for(2, -1);  // by colour: the last node that had a neighbour of it
  for (int node = 0; node < graph.size(); ++node) {
    for (std::int64_t edge = graph.first_edge[node]; edge < graph.first_edge[node + 1]; ++edge) {
      if (graph.neighbours[edge] < node) barred_for[colours[graph.neighbours[edge]]] = node;
    }
    colours[node] = parity[node];
    if (barred_for[parity[node]] != node) continue;
    // Not the other parity, which would spread the fault to all the nodes that follow.
    const auto free = std::find_if(barred_for.begin() + 2, barred_for.end(), [&](int last) { return last != node; });
    colours[node] = static_cast<int>(free - barred_for.begin());
    if (free == barred_for.end()) barred_for.push_back(-1);
  }

  Colouring colouring{Bulk<int>(graph.size()), std::vector<int>(barred_for.size() + 1)};
  for (const int colour : colours) ++colouring.first[colour + 1];
  std::partial_sum(colouring.first.begin(), colouring.first.end(), colouring.first.begin());
  std::vector<int> next = colouring.first;
  for (int node = 0; node < graph.size(); ++node) colouring.nodes[next[colours[node]]++] = node;
  return colouring;
}

}  // namespace sim::elliptic::aggregation
