#pragma once

#include "kernels/device/cuda_backend.cuh"
#include "kernels/edges/scatter_kernels.cuh"

namespace sim::edges {
namespace gpu {

// A kernel keeps its attributes from job to job, so each launch sets them.
template <class P>
void launch_by_part(void (*kernel)(Layout, P), int threads, int shared_bytes, const Layout& layout, const P& physics) {
  check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
             "give a kernel its shared memory");
  check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, layout.shared_memory_percent),
             "split shared memory and cache");
  kernel<<<layout.parts, threads, shared_bytes, CudaBackend::stream()>>>(layout, physics);
}

/// The strategies other than GATHER. The caller counts the last launch.
template <class P>
void reduce_by_edge(CudaBackend& backend, const Layout& layout, const P& physics) {
  if (layout.strategy == Strategy::kPartitioned) {
    const bool large = layout.largest_part > kCopyThreads;
    launch_by_part(partitioned_kernel<P>, large ? kCopyThreads : kEdgeThreads,
                   layout.largest_part * sizeof(typename P::Sums), layout, physics);
    return;
  }
  const bool atomic = layout.strategy == Strategy::kAtomic;
  const int blocks = atomic ? layout.slots / kEdgeThreads + 1 : layout.copies;
  scatter_kernel<<<blocks, atomic ? kEdgeThreads : kCopyThreads, 0, backend.stream()>>>(
      layout, physics, atomic ? kEdgeThreads : divide_up(layout.slots, blocks));
  backend.count_launch();
  if (layout.copies > 1) {
    const auto sums = table_in<P>(layout.sums, layout.nodes);
    using Merge = MergeCopies<typename P::Sums::value_type>;
    backend.for_each(sums.nodes * sums.kCount, Merge{sums.values, sums.nodes * sums.kCount, layout.copies});
  }
  finish_kernel<<<divide_up(layout.nodes, kEdgeThreads), kEdgeThreads, 0, backend.stream()>>>(layout, physics);
}

}  // namespace gpu

template <Physics P>
void reduce(CudaBackend& backend, const Layout& layout, const P& physics) {
  const Timer timer(P::kName, layout.bytes_moved<P>());
  if (layout.strategy == Strategy::kGather) {
    const int threads = std::min(divide_up(layout.largest_part, kSliceNodes) * kSliceNodes, gpu::kMostPartThreads);
    gpu::launch_by_part(layout.halo != nullptr ? gpu::gather_kernel<P, true> : gpu::gather_kernel<P, false>, threads,
                        layout.largest_tile * kStagedBytes<typename P::Node>, layout, physics);
  } else {
    gpu::reduce_by_edge(backend, layout, physics);
  }
  backend.count_launch();
}

}  // namespace sim::edges
