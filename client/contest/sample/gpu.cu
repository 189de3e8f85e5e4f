// The sample's kernel: a thread a point, and a launch a step. Make it faster.

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "gpucapi.h"

namespace {

constexpr int kBlockSide = 16;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

// The cubic through four values in the order of the flow, a fraction `a` of a cell upwind of `here`.
__device__ float cubic(float far, float near, float here, float down, float a) {
  const float third = (far - 3 * near + 3 * here - down) * (1.0F / 6);
  const float second = (near - 2 * here + down) * 0.5F;
  const float first = (-far + 6 * near - 3 * here - 2 * down) * (1.0F / 6);
  return ((third * a + second) * a + first) * a + here;
}

// A frame two cells wide keeps its values.
__global__ void take_step(const float* f, const float* u, const float* v, float* next, int nx, int ny, float dt_over_dx,
                          float dt_over_dy) {
  const int jx = blockIdx.x * kBlockSide + threadIdx.x;
  const int jy = blockIdx.y * kBlockSide + threadIdx.y;
  if (jx < 2 || jy < 2 || jx >= nx - 2 || jy >= ny - 2) return;
  const int j = nx * jy + jx;
  const int sx = u[j] >= 0 ? 1 : -1;
  const int sy = v[j] >= 0 ? nx : -nx;
  float rows[4];
  for (int row = 0; row < 4; ++row) {
    const float* at = f + j + (row - 2) * sy;
    rows[row] = cubic(at[-2 * sx], at[-sx], at[0], at[sx], fabsf(u[j]) * dt_over_dx);
  }
  next[j] = cubic(rows[0], rows[1], rows[2], rows[3], fabsf(v[j]) * dt_over_dy);
}

float* copy_to_gpu(const float* values, size_t bytes) {
  float* copy = nullptr;
  check(cudaMalloc(&copy, bytes));
  check(cudaMemcpy(copy, values, bytes, cudaMemcpyDefault));
  return copy;
}

}  // namespace

// Creates the context and loads the kernel, which takes far longer than a small problem.
bool gpu_start() {
  cudaFuncAttributes attributes;
  const cudaError_t status = cudaFuncGetAttributes(&attributes, take_step);
  if (status != cudaSuccess) std::fprintf(stderr, "main: no GPU (%s), so using the CPU\n", cudaGetErrorString(status));
  return status == cudaSuccess;
}

void gpu_advance(const problem& p, int steps) {
  const size_t bytes = sizeof(float) * p.nx * p.ny;
  float* u = copy_to_gpu(p.u, bytes);
  float* v = copy_to_gpu(p.v, bytes);
  float* f = copy_to_gpu(p.f, bytes);
  float* next = copy_to_gpu(f, bytes);
  const dim3 blocks(p.nx / kBlockSide, p.ny / kBlockSide);
  for (int step = 0; step < steps; ++step) {
    take_step<<<blocks, dim3(kBlockSide, kBlockSide)>>>(f, u, v, next, p.nx, p.ny, p.dt / p.dx, p.dt / p.dy);
    std::swap(f, next);
  }
  check(cudaGetLastError());
  check(cudaThreadSynchronize());
  check(cudaMemcpy(p.f, f, bytes, cudaMemcpyDeviceToHost));
  for (float* array : {u, v, f, next}) check(cudaFree(array));
}
