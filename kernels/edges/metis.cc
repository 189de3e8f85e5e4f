#include <metis.h>

#include <algorithm>
#include <csignal>
#include <numeric>

#include "kernels/core/fail.h"
#include "kernels/edges/partition.h"

namespace sim::edges {
namespace {

// METIS allows neither loops nor repeated edges.
struct Adjacency {
  std::vector<idx_t> starts;
  std::vector<idx_t> neighbours;

  Adjacency(int nodes, std::span<const Ends> edges) : starts(nodes + std::size_t{2}), neighbours(2 * edges.size()) {
    for (const auto [first, second] : edges) {
      ++starts[first + 2];
      ++starts[second + 2];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const auto [first, second] : edges) {
      neighbours[starts[first + 1]++] = second;
      neighbours[starts[second + 1]++] = first;
    }
    idx_t kept = 0;
    for (int node = 0; node < nodes; ++node) {
      const auto own = std::span(neighbours).subspan(starts[node], starts[node + 1] - starts[node]);
      std::ranges::sort(own);
      starts[node] = kept;
      for (const idx_t other : std::span(own.begin(), std::ranges::unique(own).begin())) {
        if (other != node) neighbours[kept++] = other;
      }
    }
    starts[nodes] = kept;
  }
};

std::vector<idx_t> call_metis(idx_t nodes, Adjacency graph, idx_t parts) {
  std::vector<idx_t> part_of(nodes);
  const auto call = [&] {
    idx_t constraints = 1;
    idx_t cut = 0;
    return METIS_PartGraphKway(&nodes, &constraints, graph.starts.data(), graph.neighbours.data(), nullptr, nullptr,
                               nullptr, &parts, nullptr, nullptr, nullptr, &cut, part_of.data());
  };
  int status = call();
  // METIS takes SIGTERM for an error of its own while it runs, so the process has yet to hear of it.
  if (status == METIS_ERROR && std::raise(SIGTERM) == 0) status = call();
  if (status != METIS_OK) {
    fail(status == METIS_ERROR_MEMORY ? Reason::kOutOfMemory : Reason::kInternal,
         "reduction.partitioner: METIS failed with status {} on {} nodes; use COORDINATE", status, nodes);
  }
  return part_of;
}

}  // namespace

std::vector<int> partition_by_metis(int nodes, std::span<const Ends> edges, int parts, int most_nodes) {
  const std::vector<idx_t> given = parts > 1 ? call_metis(nodes, {nodes, edges}, parts) : std::vector<idx_t>(nodes);
  std::vector<int> filling(parts);  // the part that takes the next node of each of METIS's
  std::iota(filling.begin(), filling.end(), 0);
  std::vector<int> sizes(parts);
  std::vector<int> part_of(nodes);
  for (int node = 0; node < nodes; ++node) {
    int& part = filling[given[node]];
    if (sizes[part] == most_nodes) {
      part = static_cast<int>(sizes.size());
      sizes.push_back(0);
    }
    ++sizes[part];
    part_of[node] = part;
  }
  return part_of;
}

}  // namespace sim::edges
