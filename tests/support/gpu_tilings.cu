#include "tests/support/gpu_tilings.h"

#include <cstring>

#include "kernels/advection/stepper.h"
#include "kernels/core/stopwatch.h"
#include "kernels/device/cuda_backend.cuh"
#include "tests/support/advection_case.h"

namespace sim::testing {

template <class Real>
std::vector<TiledRun> run_every_tiling(const AdvectionCase& problem, int most_steps) {
  using Stepper = advection::Stepper<CudaBackend, Real>;
  CudaBackend backend;
  const auto moving = advection::Region::moving_part_of(problem_of(problem).grid);
  const auto on_device = [&](const std::vector<double>& field, bool still_frame) {
    std::vector<Real> values(field.begin(), field.end());
    for (std::size_t cell = 0; still_frame && cell < values.size(); ++cell) values[cell] *= moving.contains(cell);
    auto buffer = backend.allocate<Real>(values.size());
    backend.upload<Real>(values, buffer.get());
    return buffer;
  };
  const auto u = on_device(problem.u, true);
  const auto v = on_device(problem.v, true);
  const auto start = on_device(problem.ink, false);
  auto ink = backend.allocate<Real>(problem.ink.size());
  auto next = backend.allocate<Real>(problem.ink.size());
  const std::size_t bytes = problem.ink.size() * sizeof(Real);

  std::vector<TiledRun> runs;
  std::vector<Real> first;
  std::vector<Real> answer(problem.ink.size());
  for (const advection::Tile& tile : Stepper::tiles()) {
    for (int steps = 1; steps <= std::min(most_steps, tile.most_steps()); ++steps) {
      for (Real* field : {ink.get(), next.get()}) {
        check_cuda(cudaMemcpyAsync(field, start.get(), bytes, cudaMemcpyDeviceToDevice, backend.stream()), "copy");
      }
      Stepper stepper(backend, {tile, steps});
      backend.synchronize();
      const Stopwatch stopwatch;
      for (int left = problem.steps; left > 0; left -= steps, std::swap(ink, next)) {
        stepper.run({moving, ink.get(), u.get(), v.get(), next.get(), static_cast<Real>(problem.dt / problem.dx),
                     static_cast<Real>(problem.dt / problem.dy), std::min(left, steps)});
      }
      backend.synchronize();
      const double seconds = stopwatch.seconds();
      backend.download<Real>(ink.get(), answer);
      if (first.empty()) first = answer;
      const bool chosen = Stepper(backend, moving).tiling() == stepper.tiling();
      runs.push_back({stepper.tiling(), chosen, seconds, std::memcmp(answer.data(), first.data(), bytes) == 0});
    }
  }
  return runs;
}

template std::vector<TiledRun> run_every_tiling<float>(const AdvectionCase&, int);
template std::vector<TiledRun> run_every_tiling<double>(const AdvectionCase&, int);

}  // namespace sim::testing
