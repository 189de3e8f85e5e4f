#pragma once

// The loops over a ChangingPlan on the CPU's threads.

#include "kernels/edges/cpu_loops.h"
#include "kernels/edges/rows.h"

namespace sim::edges {
namespace cpu {

template <class P>
SIM_SIMD_CLONES void gather_rows(const Rows rows, const P physics, Run nodes) {
  using Node = typename P::Node;
  using Sums = typename P::Sums;
  using Real = typename Sums::value_type;
  constexpr int kCount = std::tuple_size_v<Sums>;
  for (int node = nodes.first; node < nodes.end; ++node) {
    const Node own = physics.node(node);
    const int* row = rows.of(node);
    std::array<std::array<Real, kRowLanes>, kCount> by_lane{};
    for (int entry = 0; entry < rows.counts[node]; entry += kRowLanes) {
      // Left as a loop, which GCC vectorises.
#pragma GCC unroll 1
      for (int lane = 0; lane < kRowLanes; ++lane) {
        const Sums share = physics.shares(own, physics.node(row[entry + lane]), {}).first;
        unrolled<kCount>([&](int index) { by_lane[index][lane] += share[index]; });
      }
    }
    Sums sums;
    unrolled<kCount>([&](int index) {
      const auto& lanes = by_lane[index];
      sums[index] = ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
    });
    physics.finish(node, sums);
  }
}

}  // namespace cpu

template <Physics P>
void reduce(CpuBackend& backend, const RowLayout& layout, const P& physics) {
  const bool gather = layout.strategy == Strategy::kGather;
  const Timer timer(P::kName, gather ? layout.bytes_gathered<P>() : layout.bytes_moved<P>());
  backend.count_launch();
  if (gather) {
    cpu::share_out(layout.nodes, layout.entries,
                   [&](cpu::Run nodes) { cpu::gather_rows(layout.rows, physics, nodes); });
  } else {
    cpu::reduce_by_edge(layout, physics);
  }
}

}  // namespace sim::edges
