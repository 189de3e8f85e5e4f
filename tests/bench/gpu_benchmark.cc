// One problem on the GPU, through the solver and run loop that jobs use, and its yardstick in the same process. It
// prints JSON for tests/bench/run.py.

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "kernels/core/fail.h"
#include "kernels/device/cuda_check.h"
#include "kernels/device/devices.h"
#include "kernels/device/profiler.h"
#include "tests/bench/bare_pair.h"
#include "tests/bench/sample_kernel.h"
#include "tests/bench/timing.h"
#include "tests/support/poisson_case.h"
#include "tests/support/spinodal.h"

namespace sim::testing {
namespace {

// Random ink in a 4 x 4 array of vortices, so that all four upwind directions occur.
constexpr const char* kVortices = R"txt(
  grid {{ cells: [{0}, {1}] spacing: [1, 1] }} time {{ step: 1 steps: {2} }}
  advection {{ ink {{ formula: "uniform()" }} u {{ formula: "0.6 * sin(4*pi*x/{0}) * cos(4*pi*y/{1})" }}
               v {{ formula: "-0.6 * cos(4*pi*x/{0}) * sin(4*pi*y/{1})" }} }})txt";

struct Request {
  std::string kind;
  std::vector<int> cells;
  int steps = 1;
  bool float64 = false;
  bool with_yardstick = false;
  Changes changes;

  [[nodiscard]] Target target() const {
    return {DeviceKind::kGpu, float64 ? Precision::kFloat64 : Precision::kFloat32};
  }

  [[nodiscard]] JobCase load() const {
    Changes all = changes;
    if (kind == "advection") return {target(), fmt::format(kVortices, cells.at(0), cells.at(1), steps), all};
    if (kind == "multigrid") {
      all.insert(all.begin(), "poisson.tolerance=1e-10");
      return {target(), poisson_box(cells, "p"), all};
    }
    all.insert(all.begin(), {spinodal_grid(cells), fmt::format("time.steps={}", steps)});
    return {target(), kSpinodal, all};
  }
};

class StageCopies : public StageLog {
 public:
  void add(const std::string& name, ArraySource& values) override { by_name[name] = all_values(values); }

  std::map<std::string, std::vector<double>> by_name;
};

// On the job's own inputs, and held to its answer.
std::vector<double> time_sample_kernel(const Request& request) {
  StageCopies inputs;
  const Install<StageLog> stages(&Instruments::stages, &inputs);
  JobCase job = request.load();
  AdvectionCase problem{.nx = request.cells.at(0), .ny = request.cells.at(1), .steps = request.steps};
  problem.ink = std::move(inputs.by_name.at("input.advection.ink"));
  problem.u = std::move(inputs.by_name.at("input.advection.u"));
  problem.v = std::move(inputs.by_name.at("input.advection.v"));
  const SampleRuns sample = run_sample_kernel(problem, kRepeats);
  if (!(relative_error(job.run().field("ink"), sample.ink) < 1e-3))
    fail(Reason::kInternal, "the sample gives another answer");
  return sample.seconds;
}

std::vector<double> time_bare_pairs(const Request& request) {
  const BarePair pair = bare_cufft_pair(request.load().grid(), request.target().precision);
  std::vector<double> seconds(kRepeats);
  std::ranges::generate(seconds, [&] { return pair(request.steps); });
  return seconds;
}

void expect_a_sound_run(const JobCase& job) {
  if (job.solver->failure()) fail(Reason::kInternal, "{}", job.failure());
  const auto energy = job.sink.series.find("free_energy");
  if (energy != job.sink.series.end() && !(energy->second.back() < energy->second.front()))
    fail(Reason::kInternal, "the free energy did not fall");
}

// Of the steps alone, and not of loading or looking at the fields.
void add_profile(const Request& request, nlohmann::json& figures) {
  const Stopwatch loading;
  JobCase job = request.load();
  figures["first_load_seconds"] = loading.seconds();
  Profiler profiler(make_gpu_timeline());
  {
    const Install<Timers> timers(&Instruments::timers, &profiler);
    job.run();
  }
  for (const Profile::Total& timer : profiler.finish().timers) {
    if (timer.name == "compute") figures["bytes"] = timer.bytes;
    figures["timers"].push_back({timer.depth, timer.name, timer.calls, timer.seconds, timer.bytes});
  }
  figures["steps"] = job.progress.now.step;
}

nlohmann::json measure(const Request& request) {
  nlohmann::json figures;
  add_profile(request, figures);
  std::vector<double> seconds;
  std::vector<double> setup_seconds;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    const std::int64_t free_before = free_gpu_bytes();
    JobCase job = request.load();
    expect_a_sound_run(job.run());
    figures["memory_bytes"] = free_before - free_gpu_bytes();
    const bool steady = request.kind == "multigrid";
    seconds.push_back(steady ? job.metric("solve_seconds") : job.progress.compute_seconds);
    setup_seconds.push_back(steady ? job.metric("setup_seconds") : 0);
  }
  figures["seconds"] = median(seconds);
  figures["spread"] = spread(seconds);
  figures["setup_seconds"] = median(setup_seconds);
  if (request.with_yardstick)
    figures["yardstick_seconds"] =
        median(request.kind == "advection" ? time_sample_kernel(request) : time_bare_pairs(request));
  return figures;
}

double seconds_of_an_idle_timer() {
  constexpr int kTimers = 100'000'000;
  const Stopwatch watch;
  for (int count = 0; count < kTimers; ++count) {
    const Timer timer("idle");
    std::atomic_signal_fence(std::memory_order_seq_cst);  // or the loop would vanish
  }
  return watch.seconds() / kTimers;
}

nlohmann::json describe_card(const GpuSurvey& survey) {
  constexpr double kFlopsAClock = 256;  // of a multiprocessor in float32, from Ampere on
  const double flops =
      kFlopsAClock * gpu_attribute(cudaDevAttrMultiProcessorCount) * 1e3 * gpu_attribute(cudaDevAttrClockRate);
  return {{"name", survey.gpus.front().name},
          {"driver", survey.driver},
          {"memory_bytes", survey.gpus.front().memory_bytes},
          {"bytes_per_second", make_gpu_timeline()->peak_bytes_per_second()},
          {"float32_flops", flops},
          {"float64_flops", flops / gpu_attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio)},
          {"idle_timer_seconds", seconds_of_an_idle_timer()}};
}

}  // namespace
}  // namespace sim::testing

int main(int argc, char** argv) try {
  sim::testing::Request request;
  CLI::App app("Times one problem on the GPU, as the median of five runs, and prints JSON.");
  app.add_option("KIND", request.kind, "What to measure")
      ->required()
      ->check(CLI::IsMember({"card", "advection", "spinodal", "multigrid"}));
  app.add_option("--cells", request.cells, "Of the grid")->expected(2, 3);
  app.add_option("--steps", request.steps, "Of advection or spinodal");
  app.add_flag("--float64", request.float64, "In place of float32");
  app.add_flag("--yardstick", request.with_yardstick,
               "Also the sample kernel for advection, or cuFFT's pair for spinodal");
  app.add_option("--set", request.changes, "Change the problem, as simctl does")->allow_extra_args(false);
  CLI11_PARSE(app, argc, argv);
  const sim::GpuSurvey survey = sim::survey_gpus();
  if (survey.gpus.empty()) sim::refuse("no GPU: {}", survey.why_none);
  fmt::print("{}\n", (request.kind == "card" ? sim::testing::describe_card(survey) : measure(request)).dump());
  return 0;
} catch (const std::exception& exception) {
  std::fprintf(stderr, "gpu_benchmark: %s\n", exception.what());
  return 1;
}
