#pragma once

#include <cub/block/block_reduce.cuh>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "kernels/core/portable.h"
#include "kernels/device/cuda_check.h"
#include "kernels/device/cuda_graph.h"
#include "kernels/device/sums.h"
#include "kernels/device/team.h"
#include "kernels/device/traffic.h"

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

template <class Body>
__global__ __launch_bounds__(1024) void team_kernel(const __grid_constant__ Body body) {
  extern __shared__ __align__(16) std::byte team_scratch[];
  body(Team{team_scratch}, static_cast<int>(blockIdx.x));
}

template <class Total>
__device__ void store_total_of_block(Total part, Total* parts) {
  using BlockReduce = cub::BlockReduce<Total, kBlockThreads>;
  __shared__ typename BlockReduce::TempStorage storage;
  part = BlockReduce(storage).Reduce(part, [](Total a, const Total& b) {
    a.merge(b);
    return a;
  });
  if (threadIdx.x == 0) parts[blockIdx.x] = part;
}

template <class Total, class Term>
__global__ __launch_bounds__(kBlockThreads) void reduce_kernel(std::int64_t count, Term term, Total* parts) {
  Total part;
#pragma unroll 4
  for (std::int64_t i = first_index(); i < count; i += index_stride()) part.merge(term(i));
  store_total_of_block(part, parts);
}

// A box cut into tiles of one plane. A thread goes down a few rows of its tile, so it finds their neighbours cached.
struct RowTiles {
  std::array<int, 3> sides;
  int width;  // a power of two
  int rows_a_thread;

  [[nodiscard]] __host__ __device__ int height() const { return kBlockThreads / width * rows_a_thread; }
  [[nodiscard]] __host__ __device__ int across() const { return divide_up(sides[0], width); }
  [[nodiscard]] __host__ __device__ int down() const { return divide_up(sides[1], height()); }
  [[nodiscard]] __host__ __device__ unsigned count() const { return across() * down() * sides[2]; }
};

template <class Rows>
__global__ __launch_bounds__(kBlockThreads) void sum_rows_kernel(RowTiles tiles, const __grid_constant__ Rows rows,
                                                                 Sums* parts) {
  const int nx = tiles.sides[0];
  const unsigned across = tiles.across();
  const unsigned down = tiles.down();
  Sums part;
  for (unsigned tile = blockIdx.x; tile < tiles.count(); tile += gridDim.x) {
    const int x = tile % across * tiles.width + threadIdx.x % tiles.width;
    const int top = tile / across % down * tiles.height() + threadIdx.x / tiles.width * tiles.rows_a_thread;
    const int z = tile / across / down;
    const int bottom = x < nx ? min(top + tiles.rows_a_thread, tiles.sides[1]) : top;
    const int left = x == 0 ? nx - 1 : x - 1;
    const int right = x == nx - 1 ? 0 : x + 1;
    for (int y = top; y < bottom; ++y) part.merge(rows(y, z)(x, left, right));
  }
  store_total_of_block(part, parts);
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
    traffic_ += {.transfers = 1};
    // From pageable memory, the call returns once the source has been staged.
    check_cuda(cudaMemcpyAsync(to, from.data(), from.size_bytes(), cudaMemcpyHostToDevice, stream_), "copy to the GPU");
  }

  template <class T>
  void download(const T* from, std::span<T> to) {
    traffic_ += {.transfers = 1};
    check_cuda(cudaMemcpyAsync(to.data(), from, to.size_bytes(), cudaMemcpyDeviceToHost, stream_), "copy from the GPU");
    synchronize();
  }

  template <class Body>
  void for_each(std::int64_t count, const Body& body) {
    detail::for_each_kernel<<<blocks_for(count, kMaxBlocks), detail::kBlockThreads, 0, stream_>>>(count, body);
    count_launch();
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

  template <class Body>
  void for_each_team(int count, TeamShape shape, const Body& body) {
    detail::team_kernel<<<count, shape.threads, shape.scratch_bytes, stream_>>>(body);
    count_launch();
  }

  template <class Term>
  [[nodiscard]] auto reduce(std::int64_t count, const Term& term) {
    using Total = decltype(term(0));
    static_assert(sizeof(Total) <= kMaxTotalBytes);
    const int blocks = blocks_for(count, kMaxParts);
    auto* on_device = reinterpret_cast<Total*>(parts_.get());
    detail::reduce_kernel<<<blocks, detail::kBlockThreads, 0, stream_>>>(count, term, on_device);
    return finish_reduction(on_device, blocks);
  }

  /// The box must have fewer than 2^31 positions.
  template <class Rows>
  [[nodiscard]] Sums sum_rows(const std::array<int, 3>& sides, const Rows& rows) {
    const int width = std::min<int>(std::bit_ceil<unsigned>(sides[0]), detail::kBlockThreads / 2);
    const bool fills_the_card = std::int64_t{sides[0]} * sides[1] * sides[2] > 1 << 21;
    const detail::RowTiles tiles{sides, width, fills_the_card ? 8 : 1};
    const int blocks = std::min<unsigned>(tiles.count(), kMaxParts * kMaxTotalBytes / sizeof(Sums));
    auto* on_device = reinterpret_cast<Sums*>(parts_.get());
    detail::sum_rows_kernel<<<blocks, detail::kBlockThreads, 0, stream_>>>(tiles, rows, on_device);
    return finish_reduction(on_device, blocks);
  }

  [[nodiscard]] std::function<void()> record(const std::function<void()>& work) {
    const Traffic before = traffic_;
    std::function<void()> replay = record_graph(stream_, work);
    const Traffic each = std::exchange(traffic_, before) - before;
    return [this, replay = std::move(replay), each] {
      traffic_ += each;
      replay();
    };
  }

  void synchronize() { check_cuda(cudaStreamSynchronize(stream_), "finish its work"); }

  [[nodiscard]] Traffic traffic() const { return traffic_; }

  /// Call it right after a launch, which it also checks.
  void count_launch() {
    traffic_ += {.launches = 1};
    check_cuda(cudaGetLastError(), "launch a kernel");
  }

 private:
  static constexpr int kMaxBlocks = 1 << 16;
  static constexpr int kMaxParts = 1024;
  static constexpr int kMaxTotalBytes = 64;

  static int blocks_for(std::int64_t count, int most) {
    return static_cast<int>(std::clamp<std::int64_t>(divide_up<std::int64_t>(count, detail::kBlockThreads), 1, most));
  }

  template <class Total>
  Total finish_reduction(const Total* on_device, int blocks) {
    count_launch();
    std::vector<Total> parts(blocks);
    download<Total>(on_device, parts);
    Total total;
    for (const Total& part : parts) total.merge(part);
    return total;
  }

  Traffic traffic_;
  Buffer<std::byte> parts_ = allocate<std::byte>(kMaxParts * kMaxTotalBytes);
  cudaStream_t stream_ = nullptr;
};

}  // namespace sim
