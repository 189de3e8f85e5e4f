#pragma once

// The kernels behind CudaBackend's loops and reductions.

#include <cub/block/block_reduce.cuh>

#include <array>
#include <cstdint>

#include "kernels/core/portable.h"
#include "kernels/device/sums.h"
#include "kernels/device/team.h"

namespace sim::detail {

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
__device__ Total total_of_block(const Total& part) {
  using BlockReduce = cub::BlockReduce<Total, kBlockThreads>;
  __shared__ typename BlockReduce::TempStorage storage;
  return BlockReduce(storage).Reduce(part, [](Total a, const Total& b) {
    a.merge(b);
    return a;
  });
}

// Where the blocks of a reduction meet. The last to arrive merges all their parts, in an order that is always the same.
template <class Total, class Then>
struct Meeting {
  Total* parts;
  unsigned* arrivals;  // zero between kernels
  Then then;

  __device__ void bring(const Total& part) const {
    __shared__ bool last;
    const Total of_block = total_of_block(part);
    if (threadIdx.x == 0) {
      parts[blockIdx.x] = of_block;
      __threadfence();
      last = atomicInc(arrivals, gridDim.x - 1) == gridDim.x - 1;
      __threadfence();
    }
    __syncthreads();
    if (!last) return;
    Total total;
    for (unsigned block = threadIdx.x; block < gridDim.x; block += kBlockThreads) total.merge(parts[block]);
    total = total_of_block(total);
    if (threadIdx.x == 0) then(total);
  }
};

template <class Term, class Total, class Then>
__global__ __launch_bounds__(kBlockThreads) void reduce_kernel(std::int64_t count, Term term,
                                                               Meeting<Total, Then> meeting) {
  Total part;
#pragma unroll 4
  for (std::int64_t i = first_index(); i < count; i += index_stride()) part.merge(term(i));
  meeting.bring(part);
}

// A box cut into tiles of one plane. A thread goes down a few rows of its tile, and then on to the next plane, so it
// finds their neighbours cached.
struct RowTiles {
  std::array<int, 3> first;
  std::array<int, 3> sides;
  int row_length;  // of the array that it is a part of
  int width;       // a power of two
  int rows_a_thread;

  [[nodiscard]] __host__ __device__ int height() const { return kBlockThreads / width * rows_a_thread; }
  [[nodiscard]] __host__ __device__ int across() const { return divide_up(sides[0], width); }
  [[nodiscard]] __host__ __device__ int down() const { return divide_up(sides[1], height()); }
  [[nodiscard]] __host__ __device__ unsigned count() const { return across() * down() * sides[2]; }
};

template <class Rows, class Then>
__global__ __launch_bounds__(kBlockThreads) void sum_rows_kernel(RowTiles tiles, const __grid_constant__ Rows rows,
                                                                 Meeting<Sums, Then> meeting) {
  const int nx = tiles.row_length;
  const unsigned across = tiles.across();
  const unsigned planes = tiles.sides[2];
  const unsigned run = divide_up(tiles.count(), gridDim.x);
  Sums part;
  for (unsigned tile = blockIdx.x * run; tile < min((blockIdx.x + 1) * run, tiles.count()); ++tile) {
    const int z = tiles.first[2] + tile % planes;
    const int column = tile / planes % across * tiles.width + threadIdx.x % tiles.width;
    const int top = tile / planes / across * tiles.height() + threadIdx.x / tiles.width * tiles.rows_a_thread;
    const int bottom = column < tiles.sides[0] ? min(top + tiles.rows_a_thread, tiles.sides[1]) : top;
    const int x = tiles.first[0] + column;
    const int left = x == 0 ? nx - 1 : x - 1;
    const int right = x == nx - 1 ? 0 : x + 1;
    for (int y = top; y < bottom; ++y) part.merge(rows(tiles.first[1] + y, z)(x, left, right));
  }
  meeting.bring(part);
}

}  // namespace sim::detail
