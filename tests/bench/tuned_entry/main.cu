// Simserve's own advection kernel, as a contest's entry. contest_benchmark.py puts kernels/ beside it.

#include <cstdlib>

#include "gpucapi.h"
#include "kernels/advection/stepper.h"
#include "kernels/device/cuda_backend.cuh"

namespace {

using sim::advection::kReach;

// The stepper takes a wall to be a frame that stands still.
struct StillTheFrame {
  sim::advection::Region moving;
  float* u;
  float* v;

  __device__ void operator()(std::int64_t cell) const {
    if (!moving.contains(cell)) u[cell] = v[cell] = 0;
  }
};

void advance(sim::CudaBackend& gpu, const problem& p) {
  const std::size_t cells = std::size_t{1} * p.nx * p.ny;
  const auto memory = gpu.allocate<float>(4 * cells);
  float* u = memory.get();
  float* v = u + cells;
  float* ink = v + cells;
  float* next = ink + cells;
  for (const auto& [from, to] : {std::pair{p.u, u}, {p.v, v}, {p.f, ink}}) gpu.upload<float>({from, cells}, to);
  sim::check_cuda(cudaMemcpyAsync(next, ink, cells * sizeof(float), cudaMemcpyDefault, gpu.stream()), "copy the frame");
  const sim::advection::Region moving{p.nx, p.ny, kReach, p.nx - kReach, kReach, p.ny - kReach};
  gpu.for_each(cells, StillTheFrame{moving, u, v});
  sim::advection::Stepper<sim::CudaBackend, float> stepper(gpu, moving);
  for (int step = 0; step < p.nt; step += stepper.steps_per_pass()) {
    stepper.run({moving, ink, u, v, next, p.dt / p.dx, p.dt / p.dy, std::min(stepper.steps_per_pass(), p.nt - step)});
    std::swap(ink, next);
  }
  gpu.download<float>(ink, {p.f, cells});
}

}  // namespace

int main(int argc, char** argv) {
  const int number = std::atoi(argv[argc - 1]);
  sim::CudaBackend gpu;
  problem p;
  tk_init(number, &p);
  advance(gpu, p);
  const int failed = tk_answer(number, p.f);
  tk_finalize(number, &p);
  return failed;
}
