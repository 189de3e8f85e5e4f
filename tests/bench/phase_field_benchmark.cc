// A Cahn-Hilliard step as jobs run it (formula, solver and run loop), beside the bare transforms in the same process.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <CLI/CLI.hpp>

#include "kernels/core/fail.h"
#include "kernels/device/devices.h"
#include "tests/bench/bare_pair.h"
#include "tests/support/job_case.h"
#include "tests/support/spinodal.h"
#include "tests/support/timing.h"

namespace sim::testing {
namespace {

struct Size {
  std::vector<int> cells;
  int steps;
};

Changes changes_for(const Size& size, const Changes& more) {
  const std::size_t axes = size.cells.size();
  Changes changes = {fmt::format("grid={{cells:{} spacing:{} periodic:{}}}", size.cells, std::vector(axes, 1),
                                 std::vector<int>(axes, 1)),
                     fmt::format("time.steps={}", size.steps)};
  changes.insert(changes.end(), more.begin(), more.end());
  return changes;
}

void measure(const Size& size, Target target, const Changes& more) {
  const Changes changes = changes_for(size, more);
  const Grid grid = JobCase(target, kSpinodal, changes).grid();  // which also loads the libraries
  const bool gpu = target.device == DeviceKind::kGpu;
  BarePair pair;
  if (!gpu) pair = bare_fftw_pair(grid, target.precision);
#ifdef SIM_WITH_CUDA
  if (gpu) pair = bare_cufft_pair(grid, target.precision);
#endif
  const int pairs = std::max(size.steps / 4, 1);
  std::vector<double> step_seconds;
  std::vector<double> pair_seconds;
  std::int64_t bytes = 0;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    pair_seconds.push_back(pair(pairs) / pairs);
    const std::int64_t free_before = gpu ? free_gpu_bytes() : 0;
    JobCase job(target, kSpinodal, changes);
    step_seconds.push_back(job.run().progress.compute_seconds / size.steps);
    if (gpu) bytes = free_before - free_gpu_bytes();
    const std::vector<double>& energy = job.sink.series.at("free_energy");
    if (!(energy.back() < energy.front())) fail(Reason::kInternal, "the free energy did not fall");
  }
  const double arrays =
      static_cast<double>(bytes) / static_cast<double>(grid.cell_count() * value_bytes(target.precision));
  fmt::print("{:<16} {}  pair {:9.4f} ms (spread {:4.1f}%)  step {:9.4f} ms (spread {:4.1f}%)  {:5.2f}x{}\n",
             fmt::to_string(fmt::join(size.cells, " x ")), precision_name(target.precision), 1e3 * median(pair_seconds),
             100 * spread(pair_seconds), 1e3 * median(step_seconds), 100 * spread(step_seconds),
             median(step_seconds) / median(pair_seconds), gpu ? fmt::format("  {:.2f} arrays", arrays) : "");
}

void measure_all(DeviceKind device, const std::vector<Size>& sizes, const Changes& more) {
  for (const Size& size : sizes) {
    for (const Precision precision : {Precision::kFloat32, Precision::kFloat64})
      measure(size, {device, precision}, more);
  }
}

}  // namespace
}  // namespace sim::testing

int main(int argc, char** argv) try {
  using sim::DeviceKind;
  sim::testing::Changes changes;
  CLI::App app("Times a Cahn-Hilliard step beside a bare pair of transforms. Each figure is the median of five runs.");
  const auto* cpu = app.add_flag("--cpu")->description("Only the CPU, on OMP_NUM_THREADS threads");
  const auto* gpu = app.add_flag("--gpu")->description("Only the GPU");
  app.add_option("--set", changes, "Change the problem, as simctl does")->allow_extra_args(false);
  CLI11_PARSE(app, argc, argv);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (const sim::GpuSurvey survey = sim::survey_gpus(); !*cpu) {
    fmt::print("{}\n", survey.gpus.empty() ? "No GPU: " + survey.why_none : survey.gpus.front().name);
    if (!survey.gpus.empty()) {
      sim::testing::measure_all(DeviceKind::kGpu, {{{256, 256}, 4000}, {{4096, 4096}, 200}, {{512, 512, 512}, 40}},
                                changes);
    }
  }
  if (!*gpu) {
    fmt::print("{}\n", sim::describe_cpu().name);
    sim::testing::measure_all(
        DeviceKind::kCpu, {{{200, 200}, 400}, {{256, 256}, 400}, {{1024, 1024}, 40}, {{128, 128, 128}, 20}}, changes);
  }
  return 0;
} catch (const std::exception& exception) {
  std::fprintf(stderr, "phase_field_benchmark: %s\n", exception.what());
  return 1;
}
