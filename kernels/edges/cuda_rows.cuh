#pragma once

// The loops over a ChangingPlan on a GPU.

#include "kernels/edges/cuda_loops.cuh"
#include "kernels/edges/rows.h"

namespace sim::edges {
namespace gpu {

constexpr int kRowThreads = 256;

/// GATHER, with kRowLanes threads a node: they read its row together, and neighbours that lie side by side share a
/// load.
template <class P>
__global__ __launch_bounds__(kRowThreads) void gather_rows_kernel(int nodes, const __grid_constant__ Rows rows,
                                                                  const __grid_constant__ P physics) {
  const int wanted = blockIdx.x * (kRowThreads / kRowLanes) + threadIdx.x / kRowLanes;
  const int node = min(wanted, nodes - 1);
  const int* entry = rows.of(node) + threadIdx.x % kRowLanes;
  const int turns = divide_up(rows.counts[node], kRowLanes);
  const typename P::Node own = physics.node(node);
  typename P::Sums sums{};
#pragma unroll 4
  for (int turn = 0; turn < turns; ++turn)
    add_to(sums, physics.shares(own, physics.node(__ldcs(entry + turn * kRowLanes)), {}).first);
#pragma unroll
  for (int apart = kRowLanes / 2; apart > 0; apart /= 2) {
#pragma unroll
    for (auto& sum : sums) sum += __shfl_xor_sync(~0U, sum, apart);
  }
  if (threadIdx.x % kRowLanes == 0 && wanted == node) physics.finish(node, sums);
}

}  // namespace gpu

template <Physics P>
void reduce(CudaBackend& backend, const RowLayout& layout, const P& physics) {
  const bool gather = layout.strategy == Strategy::kGather;
  const Timer timer(P::kName, gather ? layout.bytes_gathered<P>() : layout.bytes_moved<P>());
  if (gather) {
    const int blocks = divide_up(layout.nodes, gpu::kRowThreads / kRowLanes);
    gpu::gather_rows_kernel<<<blocks, gpu::kRowThreads, 0, backend.stream()>>>(layout.nodes, layout.rows, physics);
  } else {
    gpu::reduce_by_edge(backend, layout, physics);
  }
  backend.count_launch();
}

}  // namespace sim::edges
