#pragma once

// The strategies that take a thread an edge on a GPU. Sums lie value by value, so that neighbours' additions coalesce.

#include <cstdint>
#include <tuple>

#include "kernels/edges/gather_kernel.cuh"

namespace sim::edges::gpu {

constexpr int kEdgeThreads = 256;
constexpr int kCopyThreads = 512;

template <class Sums>
struct SumTable {
  using Real = typename Sums::value_type;
  static constexpr int kCount = std::tuple_size_v<Sums>;

  Real* values;
  std::int64_t nodes;

  [[nodiscard]] __device__ SumTable copy(int index) const { return {values + index * nodes * kCount, nodes}; }

  __device__ void add(int node, const Sums& share) const {
#pragma unroll
    for (int index = 0; index < kCount; ++index) atomicAdd(values + index * nodes + node, share[index]);
  }

  /// Leaves zeros.
  [[nodiscard]] __device__ Sums take(int node) const {
    Sums sums;
#pragma unroll
    for (int index = 0; index < kCount; ++index) sums[index] = values[index * nodes + node];
#pragma unroll
    for (int index = 0; index < kCount; ++index) values[index * nodes + node] = 0;
    return sums;
  }
};

template <class P>
SIM_INLINE SumTable<typename P::Sums> table_in(std::byte* memory, int nodes) {
  return {reinterpret_cast<typename P::Sums::value_type*>(memory), nodes};
}

/// ATOMIC and REPLICATED: each block takes a run of the edges, and adds to the one copy, or to its own.
template <class P>
__global__ __launch_bounds__(kCopyThreads) void scatter_kernel(const __grid_constant__ Layout layout,
                                                               const __grid_constant__ P physics, int slots_a_block) {
  const auto sums = table_in<P>(layout.sums, layout.nodes).copy(layout.copies > 1 ? blockIdx.x : 0);
  const int first = blockIdx.x * slots_a_block;
  for (int slot = first + threadIdx.x; slot < min(first + slots_a_block, layout.slots); slot += blockDim.x) {
    const Ends ends = layout.ends[slot];
    const auto shares = physics.shares(physics.node(ends[0]), physics.node(ends[1]), physics.edge(slot));
    sums.add(ends[0], shares.first);
    sums.add(ends[1], shares.second);
  }
}

/// Adds the later copies of one value to the first, and leaves zeros in them.
template <class Real>
struct MergeCopies {
  Real* values;
  std::int64_t values_a_copy;
  int copies;

  __device__ void operator()(std::int64_t index) const {
    Real total = 0;
#pragma unroll 8
    for (int copy = 0; copy < copies; ++copy) total += values[copy * values_a_copy + index];
    for (int copy = 0; copy < copies; ++copy) values[copy * values_a_copy + index] = copy == 0 ? total : 0;
  }
};

template <class P>
__global__ __launch_bounds__(kEdgeThreads) void finish_kernel(const __grid_constant__ Layout layout,
                                                              const __grid_constant__ P physics) {
  const int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node < layout.nodes) physics.finish(node, table_in<P>(layout.sums, layout.nodes).take(node));
}

/// PARTITIONED: a block a part, whose sums never leave its shared memory.
template <class P>
__global__ __launch_bounds__(kCopyThreads) void partitioned_kernel(const __grid_constant__ Layout layout,
                                                                   const __grid_constant__ P physics) {
  extern __shared__ __align__(16) std::byte tile[];
  const int first = layout.part_starts[blockIdx.x];
  const int size = layout.part_starts[blockIdx.x + 1] - first;
  const auto sums = table_in<P>(tile, size);
  for (int index = threadIdx.x; index < size * sums.kCount; index += blockDim.x) sums.values[index] = 0;
  __syncthreads();
  const int end = layout.slot_starts[blockIdx.x + 1];
  for (int slot = layout.slot_starts[blockIdx.x] + threadIdx.x; slot < end; slot += blockDim.x) {
    const Ends ends = layout.ends[slot];
    const auto shares = physics.shares(physics.node(ends[0]), physics.node(ends[1]), physics.edge(slot));
    sums.add(ends[0] - first, shares.first);
    if (ends[1] >= first && ends[1] < first + size) sums.add(ends[1] - first, shares.second);
  }
  __syncthreads();
  for (int index = threadIdx.x; index < size; index += blockDim.x) physics.finish(first + index, sums.take(index));
}

}  // namespace sim::edges::gpu
