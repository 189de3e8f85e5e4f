#pragma once

// GATHER on a GPU: a block a part, and a thread a node.

#include "kernels/edges/layout.h"
#include "kernels/edges/physics.h"

namespace sim::edges::gpu {

constexpr int kMostPartThreads = 256;

/// A lane's way through the edges of its node. All lanes of the warp must call next() together.
template <class P, bool kStaged>
class EdgeWalk {
 public:
  struct Visit {
    int other = -1;  ///< until the node has no more
    typename P::Edge edge{};
  };

  __device__ EdgeWalk(const Layout& layout, int slice_start, int node, bool exists)
      : next_slot_(layout.slot_starts[slice_start]),
        left_(exists ? layout.slot_starts[node + 1] - layout.slot_starts[node] : 0) {}

  __device__ Visit next(const Layout& layout, const P& physics) {
    const bool has_one = left_-- > 0;
    const unsigned lanes = __ballot_sync(~0U, has_one);
    const int slot = next_slot_ + __popc(lanes & ((1U << threadIdx.x % kSliceNodes) - 1));
    next_slot_ += __popc(lanes);
    if (!has_one) return {};
    return {kStaged ? layout.others_in_tile[slot] : layout.others[slot], physics.edge(slot)};
  }

 private:
  int next_slot_;
  int left_;
};

template <class P, bool kStaged>
__global__ __launch_bounds__(kMostPartThreads, 2) void gather_kernel(const __grid_constant__ Layout layout,
                                                                     const __grid_constant__ P physics) {
  using Node = typename P::Node;
  // Edges are loaded so many turns before they are used, as too few warps are resident to hide the wait.
  constexpr int kAhead = sizeof(Node) <= 32 ? 4 : 2;
  extern __shared__ __align__(16) std::byte tile[];
  const auto staged = [](int index) -> Node& { return *reinterpret_cast<Node*>(tile + index * kStagedBytes<Node>); };
  const int part = layout.backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const int first = layout.part_starts[part];
  const int size = layout.part_starts[part + 1] - first;

  if constexpr (kStaged) {
    const int* halo = layout.halo + layout.halo_starts[part];
    const int halo_size = layout.halo_starts[part + 1] - layout.halo_starts[part];
    for (int index = threadIdx.x; index < size + halo_size; index += blockDim.x)
      staged(index) = physics.node(index < size ? first + index : halo[index - size]);
    __syncthreads();
  }

  for (int index = threadIdx.x; index - index % kSliceNodes < size; index += blockDim.x) {
    const bool exists = index < size;
    EdgeWalk<P, kStaged> walk(layout, first + index - index % kSliceNodes, first + index, exists);
    typename EdgeWalk<P, kStaged>::Visit coming[kAhead];
#pragma unroll
    for (int turn = 0; turn < kAhead; ++turn) coming[turn] = walk.next(layout, physics);
    const Node own = kStaged ? staged(exists ? index : 0) : physics.node(first + (exists ? index : 0));
    typename P::Sums sums{};
    while (__any_sync(~0U, coming[0].other >= 0)) {
#pragma unroll
      for (int turn = 0; turn < kAhead; ++turn) {
        const auto visit = coming[turn];
        coming[turn] = walk.next(layout, physics);
        if (visit.other < 0) continue;
        const Node other = kStaged ? staged(visit.other) : physics.node(visit.other);
        add_to(sums, physics.shares(own, other, visit.edge).first);
      }
    }
    if (exists) physics.finish(first + index, sums);
  }
}

}  // namespace sim::edges::gpu
