// A Cahn-Hilliard step on the CPU as jobs run it (formula, solver and run loop), beside FFTW's bare transforms.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <CLI/CLI.hpp>

#include "kernels/core/fail.h"
#include "kernels/device/devices.h"
#include "tests/bench/bare_pair.h"
#include "tests/bench/timing.h"
#include "tests/support/job_case.h"
#include "tests/support/spinodal.h"

namespace sim::testing {
namespace {

struct Size {
  std::vector<int> cells;
  int steps;
};

void measure(const Size& size, Target target, const Changes& more) {
  Changes changes = {spinodal_grid(size.cells), fmt::format("time.steps={}", size.steps)};
  changes.insert(changes.end(), more.begin(), more.end());
  const BarePair pair = bare_fftw_pair(JobCase(target, kSpinodal, changes).grid(), target.precision);
  const int pairs = std::max(size.steps / 4, 1);
  std::vector<double> step_seconds;
  std::vector<double> pair_seconds;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    pair_seconds.push_back(pair(pairs) / pairs);
    JobCase job(target, kSpinodal, changes);
    step_seconds.push_back(job.run().progress.compute_seconds / size.steps);
    const std::vector<double>& energy = job.sink.series.at("free_energy");
    if (!(energy.back() < energy.front())) fail(Reason::kInternal, "the free energy did not fall");
  }
  fmt::print("{:<16} {}  pair {:9.4f} ms (spread {:4.1f}%)  step {:9.4f} ms (spread {:4.1f}%)  {:5.2f}x\n",
             fmt::to_string(fmt::join(size.cells, " x ")), precision_name(target.precision), 1e3 * median(pair_seconds),
             100 * spread(pair_seconds), 1e3 * median(step_seconds), 100 * spread(step_seconds),
             median(step_seconds) / median(pair_seconds));
}

}  // namespace
}  // namespace sim::testing

int main(int argc, char** argv) try {
  sim::testing::Changes changes;
  CLI::App app(
      "Times a Cahn-Hilliard step on the CPU beside a bare pair of transforms. Each figure is the median of five "
      "runs.");
  app.add_option("--set", changes, "Change the problem, as simctl does")->allow_extra_args(false);
  CLI11_PARSE(app, argc, argv);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  fmt::print("{}\n", sim::describe_cpu().name);
  for (const sim::testing::Size& size :
       {sim::testing::Size{{200, 200}, 400}, {{256, 256}, 400}, {{1024, 1024}, 40}, {{128, 128, 128}, 20}}) {
    for (const sim::Precision precision : {sim::Precision::kFloat32, sim::Precision::kFloat64})
      measure(size, {sim::DeviceKind::kCpu, precision}, changes);
  }
  return 0;
} catch (const std::exception& exception) {
  std::fprintf(stderr, "phase_field_benchmark: %s\n", exception.what());
  return 1;
}
