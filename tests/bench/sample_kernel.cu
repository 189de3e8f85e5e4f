#include "tests/bench/sample_kernel.h"

#include "kernels/device/cuda_backend.cuh"

namespace sim::testing {
namespace {

// The cubic through four upwind-ordered values, a distance s in [0, 1] upwind of `here`.
__device__ float cubic(float far, float near, float here, float down, float s) {
  const float a = (far - 3 * near + 3 * here - down) * (1.f / 6);
  const float b = (near - 2 * here + down) * 0.5f;
  const float c = (-far + 6 * near - 3 * here - 2 * down) * (1.f / 6);
  return ((a * s + b) * s + c) * s + here;
}

// cx and cy are Courant numbers.
__global__ void sample_step(const float* f, const float* cx, const float* cy, float* next, int nx, int ny) {
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y, i = y * nx + x;
  if (x < 2 || y < 2 || x >= nx - 2 || y >= ny - 2) return;
  const int sx = cx[i] >= 0 ? 1 : -1, sy = cy[i] >= 0 ? nx : -nx;
  float rows[4];
  for (int r = 0; r < 4; ++r) {
    const float* p = f + i + (r - 2) * sy;
    rows[r] = cubic(p[-2 * sx], p[-sx], p[0], p[sx], fabsf(cx[i]));
  }
  next[i] = cubic(rows[0], rows[1], rows[2], rows[3], fabsf(cy[i]));
}

CudaBackend::Buffer<float> on_device(const std::vector<double>& field) {
  const std::vector<float> values(field.begin(), field.end());
  auto buffer = CudaBackend::allocate<float>(values.size());
  check_cuda(cudaMemcpy(buffer.get(), values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice), "copy");
  return buffer;
}

}  // namespace

SampleRuns run_sample_kernel(const AdvectionCase& problem, int repeats) {
  const std::size_t bytes = problem.ink.size() * sizeof(float);
  const auto start = on_device(problem.ink), cx = on_device(problem.u), cy = on_device(problem.v);
  auto f = on_device(problem.ink), next = on_device(problem.ink);
  cudaEvent_t begin = nullptr, end = nullptr;
  check_cuda(cudaEventCreate(&begin), "create an event");
  check_cuda(cudaEventCreate(&end), "create an event");

  SampleRuns runs;
  const dim3 grid(problem.nx / 16, problem.ny / 16), block(16, 16);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    check_cuda(cudaMemcpy(f.get(), start.get(), bytes, cudaMemcpyDeviceToDevice), "copy");
    check_cuda(cudaEventRecord(begin), "record an event");
    for (int step = 0; step < problem.steps; ++step, std::swap(f, next)) {
      sample_step<<<grid, block>>>(f.get(), cx.get(), cy.get(), next.get(), problem.nx, problem.ny);
    }
    check_cuda(cudaGetLastError(), "launch the sample");
    check_cuda(cudaEventRecord(end), "record an event");
    check_cuda(cudaEventSynchronize(end), "run the sample");
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, begin, end), "time the sample");
    runs.seconds.push_back(1e-3 * milliseconds);
  }
  cudaEventDestroy(begin);
  cudaEventDestroy(end);

  std::vector<float> ink(problem.ink.size());
  check_cuda(cudaMemcpy(ink.data(), f.get(), bytes, cudaMemcpyDeviceToHost), "copy");
  runs.ink.assign(ink.begin(), ink.end());
  return runs;
}

}  // namespace sim::testing
