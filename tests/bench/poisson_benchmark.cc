// Poisson solves as jobs run them, with the residual recomputed in float64 after every iteration.

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "kernels/core/fail.h"
#include "kernels/device/devices.h"
#include "tests/bench/timing.h"
#include "tests/support/poisson_case.h"

namespace sim::testing {
namespace {

struct Figures {
  double iterations = 0, sweeps = 0, calls = 0, transfers = 0, arrays = 0;
  std::vector<double> setup, solve;
};

Figures measure(DeviceKind device, const std::string& text, const Changes& changes, int repeats) {
  const bool gpu = device == DeviceKind::kGpu;
  Figures figures;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const std::int64_t free_before = gpu ? free_gpu_bytes() : 0;
    JobCase job({device}, text, changes);
    if (job.run().solver->failure()) fail(Reason::kInternal, "{}", job.failure());
    figures.iterations = job.metric("iterations");
    figures.sweeps = job.metric("sweeps");
    figures.calls = job.metric("kernel_calls");
    figures.transfers = job.metric("transfers");
    if (gpu)
      figures.arrays =
          static_cast<double>(free_before - free_gpu_bytes()) / (8 * static_cast<double>(job.grid().cell_count()));
    figures.setup.push_back(job.metric("setup_seconds"));
    figures.solve.push_back(job.metric("solve_seconds"));
  }
  return figures;
}

struct Bench {
  DeviceKind device;

  void row(const std::vector<int>& cells, const std::string& sides, const std::string& label, const Changes& changes,
           int repeats = kRepeats) const {
    const Figures f = measure(device, poisson_box(cells, sides), changes, repeats);
    fmt::print(
        "{:<16} {:<2} {:<22} {:4} iterations {:5} sweeps {:6} calls {:4} transfers  set-up {:8.2f} ms  solve {:8.2f} "
        "ms (spread {:4.1f}%){}\n",
        fmt::to_string(fmt::join(cells, " x ")), sides, label, f.iterations, f.sweeps, f.calls, f.transfers,
        1e3 * median(f.setup), 1e3 * median(f.solve), 100 * spread(f.solve),
        f.arrays > 0 ? fmt::format("  {:.2f} arrays", f.arrays) : "");
  }

  void speed() const {
    using Sizes = std::vector<std::vector<int>>;
    const Sizes sizes = device == DeviceKind::kGpu
                            ? Sizes{{256, 256},   {2048, 2048},    {8192, 8192},   {8191, 8191},
                                    {8193, 8193}, {512, 512, 512}, {511, 511, 511}}
                            : Sizes{{256, 256}, {2048, 2048}, {2047, 2047}, {128, 128, 128}, {127, 127, 127}};
    for (const std::vector<int>& cells : sizes) {
      for (const char* sides : {"p", "v"}) {
        for (const std::string method : {"MULTIGRID", "TRANSFORM"})
          row(cells, sides, method, {"poisson.tolerance=1e-10", "poisson.method=" + method});
      }
    }
  }

  void counts() const {
    for (const int n : {64, 512, 2048, 8192}) {
      for (const char* sides : {"p", "v", "f"}) row({n, n}, sides, "random source", {}, 1);
      row({n, n}, "v", "smooth source", {"poisson.source.formula=sin(pi*x)*sin(pi*y)"}, 1);
      row({n, n}, "v", "cells of 16:1", {"grid.spacing=[16,1]"}, 1);
      row({n, n}, "f", "inclusion of 1000", {kInclusion, kAcrossX, "poisson.source.constant=0"}, 1);
      row({n, n}, "f", "checkerboard of 1000", {kCheckerboard, kAcrossX, "poisson.source.constant=0"}, 1);
    }
  }

  void methods() const {
    for (const int n : {64, 128, 256, 512}) {
      row({n, n}, "p", "MULTIGRID", {});
      row({n, n}, "p", "ADDITIVE_CORRECTION", {"poisson.method=ADDITIVE_CORRECTION"}, 3);
      for (const int tile : {8, 16, 32}) {
        for (const bool hybrid : {false, true}) {
          row({n, n}, "p", fmt::format("tiles of {}{}", tile, hybrid ? ", hybrid" : ""),
              {"poisson.method=INTERPOLATED_STENCIL", fmt::format("poisson.tile={}", tile),
               fmt::format("poisson.coarse_on_cpu={}", hybrid)});
        }
      }
    }
  }
};

}  // namespace
}  // namespace sim::testing

int main(int argc, char** argv) try {
  using sim::DeviceKind;
  std::string table = "speed";
  std::vector<int> cells;
  std::string sides = "p";
  sim::testing::Changes changes;
  CLI::App app("Times Poisson solves, on the GPU if there is one. Times are medians.");
  const auto* cpu = app.add_flag("--cpu")->description("Use the CPU, on OMP_NUM_THREADS threads");
  app.add_option("table", table, "What to measure")->check(CLI::IsMember({"speed", "counts", "methods"}));
  app.add_option("--cells", cells, "In place of a table, one box with a random source")->expected(2, 3);
  app.add_option("--sides", sides, "Of that box: p for periodic, v for a value, f for no flux");
  app.add_option("--set", changes, "Change that problem, as simctl does")->allow_extra_args(false);
  CLI11_PARSE(app, argc, argv);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const sim::GpuSurvey survey = sim::survey_gpus();
  const bool gpu = !*cpu && !survey.gpus.empty();
  fmt::print("{}\n", gpu ? survey.gpus.front().name : sim::describe_cpu().name);
  const sim::testing::Bench bench{gpu ? DeviceKind::kGpu : DeviceKind::kCpu};
  if (!cells.empty()) {
    bench.row(cells, sides, "", changes);
  } else if (table == "speed") {
    bench.speed();
  } else {
    table == "counts" ? bench.counts() : bench.methods();
  }
  return 0;
} catch (const std::exception& exception) {
  std::fprintf(stderr, "poisson_benchmark: %s\n", exception.what());
  return 1;
}
