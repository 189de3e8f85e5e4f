// Advection on the CPU as jobs run it (solver and run loop), beside a plain loop in the same process.

#include <fmt/format.h>
#include <omp.h>

#include <numbers>
#include <random>

#include "kernels/core/fail.h"
#include "kernels/core/stopwatch.h"
#include "kernels/device/devices.h"
#include "tests/bench/sample_kernel.h"
#include "tests/bench/timing.h"
#include "tests/support/advection_case.h"
#include "tests/support/recording_sink.h"

namespace sim::testing {
namespace {

constexpr Target kCpu{DeviceKind::kCpu, Precision::kFloat32};

// Random ink in a 4 x 4 array of vortices, so that all four upwind directions occur.
AdvectionCase vortices(int nx, int ny, int steps) {
  AdvectionCase problem{.nx = nx, .ny = ny, .steps = steps};
  std::minstd_rand random(1);
  std::uniform_real_distribution<float> ink;
  constexpr double kWave = 4 * std::numbers::pi;
  problem.ink = tabulate(problem, [&](double, double) { return ink(random); });
  problem.u = tabulate(problem, [](double x, double y) { return 0.6 * std::sin(kWave * x) * std::cos(kWave * y); });
  problem.v = tabulate(problem, [](double x, double y) { return -0.6 * std::cos(kWave * x) * std::sin(kWave * y); });
  return problem;
}

double updates(const AdvectionCase& problem) { return (problem.nx - 4.0) * (problem.ny - 4.0) * problem.steps; }

SampleRuns run_as_a_job(const AdvectionCase& problem, Target target) {
  SampleRuns runs;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    const auto solver = solver_for(problem, target);
    RecordingSink sink;
    runs.seconds.push_back(run(*solver, {}, sink).compute_seconds);
    if (repeat == 0) runs.ink = ink_of(*solver);
  }
  return runs;
}

SampleRuns run_plain_loop(const AdvectionCase& problem) {
  SampleRuns runs;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    PlainAdvection<float> loop(problem);
    const Stopwatch stopwatch;
    loop.run();
    runs.seconds.push_back(stopwatch.seconds());
    runs.ink = loop.ink();
  }
  return runs;
}

void print_row(const AdvectionCase& problem, std::string_view label, const SampleRuns& runs,
               const SampleRuns& yardstick) {
  const double seconds = median(runs.seconds);
  const double difference = relative_error(runs.ink, yardstick.ink);
  fmt::print(
      "{:>5} x {:<5} {:>5} steps  {:<24} {:9.3f} ms (spread {:4.1f}%) {:8.2f} G updates/s {:6.2f}x  differs by "
      "{:.0e}\n",
      problem.nx, problem.ny, problem.steps, label, 1e3 * seconds, 100 * spread(runs.seconds),
      1e-9 * updates(problem) / seconds, median(yardstick.seconds) / seconds, difference);
  if (!(difference < 1e-3)) fail(Reason::kInternal, "{} gives another answer than its yardstick", label);
}

void measure_cpu() {
  fmt::print("{}\n", describe_cpu().name);
  const int all_threads = omp_get_max_threads();
  for (const AdvectionCase& problem : {vortices(256, 256, 1280), vortices(2048, 2048, 48), vortices(8192, 4096, 8)}) {
    const SampleRuns plain = run_plain_loop(problem);
    print_row(problem, "plain loop, 1 thread", plain, plain);
    for (const int threads : {1, all_threads}) {
      omp_set_num_threads(threads);
      print_row(problem, fmt::format("simserve, {} thread{}", threads, threads == 1 ? "" : "s"),
                run_as_a_job(problem, kCpu), plain);
    }
  }
  // The tail of a narrow blob: every product with a weight is denormal.
  AdvectionCase problem = vortices(2048, 2048, 48);
  SampleRuns ordinary = run_as_a_job(problem, kCpu);
  for (double& ink : problem.ink) ink *= 1e-37;
  const SampleRuns tiny = run_as_a_job(problem, kCpu);
  fmt::print("ink near 1e-37 runs at {:.2f}x the speed of ink near 1\n",
             median(ordinary.seconds) / median(tiny.seconds));
}

}  // namespace
}  // namespace sim::testing

int main() try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  sim::testing::measure_cpu();
  return 0;
} catch (const std::exception& exception) {
  std::fprintf(stderr, "advection_benchmark: %s\n", exception.what());
  return 1;
}
