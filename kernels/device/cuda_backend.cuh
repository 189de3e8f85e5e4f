#pragma once

#include <cub/block/block_reduce.cuh>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kernels/core/portable.h"
#include "kernels/device/cuda_check.h"
#include "kernels/device/cuda_graph.h"

namespace sim {
namespace detail {

constexpr int kBlockThreads = 256;

__device__ inline std::int64_t first_index() { return std::int64_t{blockIdx.x} * kBlockThreads + threadIdx.x; }
__device__ inline std::int64_t index_stride() { return std::int64_t{gridDim.x} * kBlockThreads; }

template <class Body>
__global__ __launch_bounds__(kBlockThreads) void for_each_kernel(std::int64_t count,
                                                                 const __grid_constant__ Body body) {
  for (std::int64_t i = first_index(); i < count; i += index_stride()) body(i);
}

template <class Index, class Body>
struct AtPosition {
  Index nx;
  Index ny;
  Body body;

  __device__ void operator()(std::int64_t flat) const {
    const Index row = static_cast<Index>(flat) / nx;
    body(static_cast<int>(static_cast<Index>(flat) % nx), static_cast<int>(row % ny), static_cast<int>(row / ny));
  }
};

template <class Total, class Term>
__global__ __launch_bounds__(kBlockThreads) void reduce_kernel(std::int64_t count, Term term, Total* parts) {
  Total part;
#pragma unroll 4
  for (std::int64_t i = first_index(); i < count; i += index_stride()) part.merge(term(i));
  using BlockReduce = cub::BlockReduce<Total, kBlockThreads>;
  __shared__ typename BlockReduce::TempStorage storage;
  part = BlockReduce(storage).Reduce(part, [](Total a, const Total& b) {
    a.merge(b);
    return a;
  });
  if (threadIdx.x == 0) parts[blockIdx.x] = part;
}

}  // namespace detail

/// One stream on the current GPU. See CpuBackend for what each operation promises; all throw as check_cuda does.
class CudaBackend {
 public:
  struct Free {
    void operator()(void* memory) const { cudaFree(memory); }
  };
  template <class T>
  using Buffer = std::unique_ptr<T[], Free>;

  CudaBackend() { check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a stream"); }
  CudaBackend(const CudaBackend&) = delete;
  CudaBackend& operator=(const CudaBackend&) = delete;
  ~CudaBackend() { cudaStreamDestroy(stream_); }

  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  template <class T>
  [[nodiscard]] static Buffer<T> allocate(std::int64_t count) {
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, count * sizeof(T)), "allocate memory");
    return Buffer<T>(static_cast<T*>(memory));
  }

  template <class T>
  void upload(std::span<const T> from, T* to) {
    // From pageable memory, the call returns once the source has been staged.
    check_cuda(cudaMemcpyAsync(to, from.data(), from.size_bytes(), cudaMemcpyHostToDevice, stream_), "copy to the GPU");
  }

  template <class T>
  void download(const T* from, std::span<T> to) {
    check_cuda(cudaMemcpyAsync(to.data(), from, to.size_bytes(), cudaMemcpyDeviceToHost, stream_), "copy from the GPU");
    synchronize();
  }

  template <class Body>
  void for_each(std::int64_t count, const Body& body) {
    detail::for_each_kernel<<<blocks_for(count, kMaxBlocks), detail::kBlockThreads, 0, stream_>>>(count, body);
    check_cuda(cudaGetLastError(), "launch a loop");
  }

  template <class Body>
  void for_each(const std::array<int, 3>& sides, const Body& body) {
    const std::int64_t count = std::int64_t{sides[0]} * sides[1] * sides[2];
    if (count <= INT32_MAX) {  // where division is several times as fast
      for_each(count, detail::AtPosition<std::int32_t, Body>{sides[0], sides[1], body});
    } else {
      for_each(count, detail::AtPosition<std::int64_t, Body>{sides[0], sides[1], body});
    }
  }

  template <class Term>
  [[nodiscard]] auto reduce(std::int64_t count, const Term& term) {
    using Total = decltype(term(0));
    static_assert(sizeof(Total) <= kMaxTotalBytes);
    const int blocks = blocks_for(count, kMaxParts);
    auto* on_device = reinterpret_cast<Total*>(parts_.get());
    detail::reduce_kernel<<<blocks, detail::kBlockThreads, 0, stream_>>>(count, term, on_device);
    check_cuda(cudaGetLastError(), "launch a reduction");
    std::vector<Total> parts(blocks);
    download<Total>(on_device, parts);
    Total total;
    for (const Total& part : parts) total.merge(part);
    return total;
  }

  [[nodiscard]] std::function<void()> record(const std::function<void()>& work) { return record_graph(stream_, work); }

  void synchronize() { check_cuda(cudaStreamSynchronize(stream_), "finish its work"); }

 private:
  static constexpr int kMaxBlocks = 1 << 16;
  static constexpr int kMaxParts = 1024;
  static constexpr int kMaxTotalBytes = 64;

  static int blocks_for(std::int64_t count, int most) {
    return static_cast<int>(std::clamp<std::int64_t>(divide_up<std::int64_t>(count, detail::kBlockThreads), 1, most));
  }

  Buffer<std::byte> parts_ = allocate<std::byte>(kMaxParts * kMaxTotalBytes);
  cudaStream_t stream_ = nullptr;
};

}  // namespace sim
