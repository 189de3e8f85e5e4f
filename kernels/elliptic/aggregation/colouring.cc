#include <algorithm>
#include <numeric>

#include "kernels/elliptic/aggregation/hierarchy.h"

namespace sim::elliptic::aggregation {
namespace {

// Gives each node a colour that none of its earlier neighbours has. Returns whether any has changed.
template <class IsEarlier>
bool colour_in_order(const Graph& graph, const Bulk<std::uint8_t>& parity, const IsEarlier& is_earlier,
                     Bulk<int>& colours) {
  // By colour: the last node that had a neighbour of it. There is always one to spare.
  std::vector<int> barred_for(3 + (colours.empty() ? 0 : std::ranges::max(colours)), -1);
  bool changed = false;
  for (int node = 0; node < graph.size(); ++node) {
    for (std::int64_t edge = graph.first_edge[node]; edge < graph.first_edge[node + 1]; ++edge) {
      if (is_earlier(graph.neighbours[edge], node)) barred_for[colours[graph.neighbours[edge]]] = node;
    }
    int chosen = parity[node];
    // Not the other parity, which would spread the fault to all the nodes that follow.
    if (barred_for[chosen] == node) {
      const auto free = std::find_if(barred_for.begin() + 2, barred_for.end(), [&](int last) { return last != node; });
      chosen = static_cast<int>(free - barred_for.begin());
    }
    if (chosen + 1 == std::ssize(barred_for)) barred_for.push_back(-1);
    changed = std::exchange(colours[node], chosen) != chosen || changed;
  }
  return changed;
}

int count_colours(std::span<const int> colours) {
  return colours.empty() ? 2 : std::max(std::ranges::max(colours) + 1, 2);
}

Colouring group(std::span<const int> colours, int count) {
  Colouring colouring{Bulk<int>(colours.size()), std::vector<int>(count + 1)};
  for (const int colour : colours) ++colouring.first[colour + 1];
  std::partial_sum(colouring.first.begin(), colouring.first.end(), colouring.first.begin());
  std::vector<int> next = colouring.first;
  for (int node = 0; const int colour : colours) colouring.nodes[next[colour]++] = node++;
  return colouring;
}

}  // namespace

Colouring colour(const Graph& graph, const Bulk<std::uint8_t>& parity) {
  Bulk<int> colours(graph.size());
  colour_in_order(graph, parity, std::less(), colours);
  return group(colours, count_colours(colours));
}

Colouring colour(const Graph& graph, const Bulk<std::uint8_t>& parity, Ranks& ranks, const Contacts& contacts,
                 const Bulk<std::int64_t>& places) {
  const auto is_earlier = [&](int other, int node) {
    return other < graph.size() ? other < node : places[other] < places[node];
  };
  Bulk<int> colours(places.size());
  std::ranges::copy(parity, colours.begin());
  do {
    share(ranks, contacts, colours);
  } while (ranks.sum(colour_in_order(graph, parity, is_earlier, colours) ? 1 : 0) > 0);
  const std::span own(colours.data(), graph.size());
  return group(own, static_cast<int>(ranks.most(count_colours(own))));
}

}  // namespace sim::elliptic::aggregation
