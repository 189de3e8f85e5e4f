// Timers, stages, and what is kept between jobs.

#include "kernels/device/profiler.h"
#include "kernels/device/shelf.h"
#include "tests/support/devices.h"
#include "tests/support/failures.h"
#include "tests/support/poisson_case.h"
#include "tests/support/spinodal.h"

#ifdef SIM_WITH_CUDA
#include "kernels/device/cuda_check.h"
#include "kernels/device/cuda_memory.h"
#endif

namespace sim::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::FieldsAre;

constexpr const char* kAdvection = R"txt(
  grid { cells: [70, 50] spacing: [1, 1] } time { step: 1 steps: 40 }
  advection { ink { formula: "uniform()" } u { formula: "sin(y/9)/2" } v { constant: 0.3 } })txt";
constexpr const char* kFlow = R"txt(
  grid { cells: [24, 16] length: [1, 1] periodic: [true, true] } time { step: 0.005 steps: 40 }
  incompressible_flow { viscosity: 0.01 initial { u { formula: "sin(2*pi*y)" } v { formula: "cos(2*pi*x)" } } })txt";

// A device that takes a second from each mark to the next, however far ahead the host is.
class SlowTimeline : public Timeline {
 public:
  void open(const char* /*name*/) noexcept override { close(); }
  void close() noexcept override { EXPECT_LE(++queued_ - read_, kMostMarks); }
  double read() noexcept override { return static_cast<double>(++read_); }
  [[nodiscard]] double peak_bytes_per_second() const override { return 1; }

 private:
  std::size_t queued_ = 0;
  std::size_t read_ = 0;
};

TEST(Profiler, AddsUpNestedTimersByTheClockOfTheDevice) {
  constexpr int kCalls = 60'000;
  Profiler profiler(std::make_unique<SlowTimeline>());
  {
    const Install<Timers> timers(&Instruments::timers, &profiler);
    for (int call = 0; call < kCalls; ++call) {
      const Timer outer("outer", 1);
      const Timer kernel(Summarise<float>{nullptr}, 10);
    }
    const Timer alone("summarise");
  }
  const Profile profile = profiler.finish();
  EXPECT_THAT(profile.timers,
              ElementsAre(FieldsAre("outer", 0, kCalls, 3 * kCalls, 41 * kCalls),
                          FieldsAre("summarise", 1, kCalls, kCalls, 40 * kCalls), FieldsAre("summarise", 0, 1, 1, 0)));
  ASSERT_EQ(profile.trace.size(), Profile::kMostCalls);
  EXPECT_EQ(std::tuple(profile.trace[3].timer, profile.trace[3].device_start, profile.trace[3].device_seconds),
            std::tuple(1, 6, 1));
}

TEST(Shelf, LendsWhatWasLeftAndDropsTheOldestPastItsWeight) {
  auto& shelf = Shelf<char, int>::make(5);
  int made = 0;
  const auto borrow = [&](char key) { return shelf.borrow(key, 2, [&] { return std::make_unique<int>(++made); }); };
  const auto numbers = [&](std::string_view keys) {
    std::string text;
    for (const char key : keys) text += std::to_string(*borrow(key));
    return text;
  };
  EXPECT_EQ(numbers("abacab"), "121314");
  const std::shared_ptr<int> in_use = borrow('a');
  EXPECT_EQ(numbers("a"), "5");
  Shelves::clear();
  EXPECT_EQ(numbers("a"), "6");
}

class Instrumented : public OnTarget {
 protected:
  struct Case {
    std::string text;
    Changes changes;
    const char* stage;
  };

  static std::vector<Case> stepping_cases() {
    return {{kAdvection, {}, "input.ink"},
            {kSpinodal, {}, "forward.c"},
            {kSpinodal, {spinodal_grid({64, 32}), "phase_field.scheme=ETDRK2"}, "cells.c.2"},
            {kSpinodal, {spinodal_grid({64, 32}), "phase_field.field.c.mobility.formula=20*c*(1-c)"}, "modes.c"},
            {kFlow, {}, "u_unprojected"}};
  }

  // The calls of each timer in some steps after the first.
  static std::map<std::string, double> calls_in(const Case& problem, int steps) {
    const JobCase job(GetParam(), problem.text, problem.changes);
    job.solver->advance({1});
    Profiler profiler(GetParam().device == DeviceKind::kGpu ? make_gpu_timeline() : nullptr);
    {
      const Install<Timers> timers(&Instruments::timers, &profiler);
      job.solver->advance({1 + steps});
    }
    std::map<std::string, double> calls;
    for (const Profile::Total& timer : profiler.finish().timers) calls[timer.name] += timer.calls;
    return calls;
  }
};

TEST_P(Instrumented, AStepNeitherAllocatesNorClearsNorWaits) {
  for (const Case& problem : stepping_cases()) {
    std::map<std::string, double> one = calls_in(problem, 1);
    std::map<std::string, double> many = calls_in(problem, 30);
    EXPECT_GE(one["wait"], 1) << problem.stage;
    for (const char* name : {"wait", "upload", "download"}) EXPECT_EQ(many[name], one[name]) << problem.stage << name;
    for (const char* name : {"allocate", "fill", "plan transform"}) EXPECT_EQ(many[name], 0) << problem.stage << name;
  }
}

TEST_P(Instrumented, AnIterationWaitsOnlyForItsResidual) {
  for (const Changes& changes : {Changes{}, {kInclusion}, {kInclusion, "poisson.method=INTERPOLATED_STENCIL"}}) {
    std::map<std::string, double> calls = calls_in({poisson_box({96, 64}, "v"), changes, ""}, 2);
    EXPECT_EQ(std::tuple(calls["wait"], calls["allocate"], calls["download"]), std::tuple(2, 0, 0)) << changes.size();
    EXPECT_EQ(calls["fill"], 0) << changes.size();
  }
}

TEST_P(Instrumented, DumpsAndTimersChangeNoBit) {
  std::vector<Case> cases = stepping_cases();
  cases.push_back({poisson_box({96, 64}, "vf"), {}, "corrected"});
  for (Case& problem : cases) {
    JobCase plain(GetParam(), problem.text, problem.changes);
    problem.changes.emplace_back("output.dump_every=3");
    JobCase dumped(GetParam(), problem.text, problem.changes);
    plain.run();
    Profiler profiler(GetParam().device == DeviceKind::kGpu ? make_gpu_timeline() : nullptr);
    const Install<Timers> timers(&Instruments::timers, &profiler);
    dumped.run();
    for (const auto& [name, field] : plain.solver->fields())
      EXPECT_TRUE(dumped.field(name) == all_values(*field)) << problem.stage;
    EXPECT_EQ(dumped.sink.snapshot_steps.at(1), 3);
    if (problem.text != kAdvection) {
      EXPECT_THAT(dumped.sink.stages, Contains(problem.stage));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Instrumented, all_targets(), ::testing::PrintToStringParamName());

#ifdef SIM_WITH_CUDA
class GpuPool : public ::testing::Test {
  void SetUp() override { need_gpu(); }
};

TEST_F(GpuPool, ReusesMemoryWithoutItsContentsAndGivesItBack) {
  constexpr std::int64_t kBytes = 96 << 20;
  open_gpu_pool();
  give_back_gpu_memory();
  void* const first = allocate_on_gpu(kBytes);
  check_cuda(cudaMemsetAsync(first, 7, kBytes, cudaStreamPerThread), "fill");
  free_on_gpu(first, kBytes);
  EXPECT_GE(gpu_memory().kept, kBytes);

  void* const second = allocate_on_gpu(kBytes);
  EXPECT_EQ(second, first);
  std::vector<char> contents(kBytes, 1);
  check_cuda(cudaMemcpyAsync(contents.data(), second, kBytes, cudaMemcpyDefault, cudaStreamPerThread), "copy");
  free_on_gpu(second, kBytes);
  give_back_gpu_memory();
  EXPECT_EQ(std::ranges::count(contents, 0), kBytes);
  EXPECT_LT(gpu_memory().kept, kBytes);
}

TEST_F(GpuPool, KeepsAtMostAQuarterOfTheCard) {
  open_gpu_pool();
  const std::int64_t bytes = gpu_memory().total / 3;
  free_on_gpu(allocate_on_gpu(bytes), bytes);
  EXPECT_LT(gpu_memory().kept, bytes * 4 / 5);
  give_back_gpu_memory();
}
#endif

}  // namespace
}  // namespace sim::testing
