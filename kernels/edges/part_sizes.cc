#include "kernels/edges/part_sizes.h"

#include <algorithm>

#include "kernels/core/fail.h"
#include "kernels/core/portable.h"
#include "kernels/edges/layout.h"

namespace sim::edges {
namespace {

constexpr int kLargestGpuPart = 256;   // a thread a node, with room for several blocks on a multiprocessor
constexpr int kLargestCpuPart = 4096;  // whose nodes and sums stay in a core's cache

int usual_parts(const Settings& settings, int nodes, Machine machine, int most_nodes) {
  if (!machine.gpu) {
    const int rounds = divide_up(divide_up(nodes, machine.processors), kLargestCpuPart);
    return std::min(rounds * machine.processors, divide_up(nodes, kSliceNodes));
  }
  const int slices =
      std::clamp(divide_up(nodes, 2 * machine.processors * kSliceNodes), 1, kLargestGpuPart / kSliceNodes);
  int largest = std::min(kLargestGpuPart, most_nodes);
  if (settings.partitioner == Partitioner::kMetis) largest -= largest / 30;  // its imbalance
  return divide_up(nodes, std::min(slices * kSliceNodes, largest));
}

}  // namespace

PartSizes choose_parts(const Settings& settings, int nodes, Footprint footprint, Machine machine) {
  const bool in_shared_memory = machine.gpu && settings.strategy == Strategy::kPartitioned;
  const int most_nodes = in_shared_memory ? machine.shared_bytes / footprint.sum_bytes : nodes;
  const int parts = settings.parts.value_or(usual_parts(settings, nodes, machine, most_nodes));
  if (parts > nodes) refuse("reduction.parts: {} are more than the {} nodes", parts, nodes);
  if (divide_up(nodes, parts) > most_nodes) {
    refuse(
        "reduction.parts: {} gives parts of {} nodes, and this GPU's shared memory holds the sums of {}; use at least "
        "{}",
        parts, divide_up(nodes, parts), most_nodes, divide_up(nodes, most_nodes));
  }
  return {parts, most_nodes};
}

void refuse_many_ends(std::int64_t count) {
  refuse("reduction: a list of {} edges is past the limit of {}; use GATHER, with BLOCKS or COORDINATE", count,
         2 * kMaxEdges);
}

}  // namespace sim::edges
