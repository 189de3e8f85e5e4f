#include <random>

#include "tests/support/advection_case.h"
#include "tests/support/failures.h"
#include "tests/support/job_case.h"
#include "tests/support/recording_sink.h"

namespace sim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// With a rough velocity, in which the scheme blows up in time.
std::unique_ptr<Solver> solver_of(int steps) {
  AdvectionCase problem{.nx = 40, .ny = 40, .dt = 0.1, .steps = steps};
  std::mt19937 random(1);
  const auto noise = [&](double, double) { return std::uniform_real_distribution(-10.0, 10.0)(random); };
  for (auto* field : {&problem.ink, &problem.u, &problem.v}) *field = tabulate(problem, noise);
  return solver_for(problem, {DeviceKind::kCpu, Precision::kFloat32});
}

TEST(RunLoop, ReportsOnScheduleAndAtBothEnds) {
  RecordingSink sink;
  const RunProgress last = run(*solver_of(11), {.series_every = 3, .snapshot_every = 5}, sink);
  EXPECT_THAT(sink.series_steps, ElementsAre(0, 3, 6, 9, 11));
  EXPECT_THAT(sink.snapshot_steps, ElementsAre(0, 5, 10));
  EXPECT_TRUE(std::ranges::is_sorted(sink.fractions));
  EXPECT_EQ(sink.fractions.back(), 1);
  EXPECT_DOUBLE_EQ(last.updates_per_second, 36 * 36 * 11 / last.compute_seconds);
}

TEST(RunLoop, TakesOneSnapshotAtTheFirstStepThatReachesEachTime) {
  RecordingSink sink;
  run(*solver_of(10), {.snapshot_times = {0, 0.3, 0.41, 0.42, 1}}, sink);
  EXPECT_THAT(sink.snapshot_steps, ElementsAre(0, 3, 5, 10));
  EXPECT_THAT(sink.series_steps, ElementsAre(0, 10));
}

TEST(RunLoop, ReportsARunOfNoSteps) {
  RecordingSink sink;
  EXPECT_EQ(run(*solver_of(0), {}, sink).updates_per_second, 0);
  EXPECT_THAT(sink.series_steps, ElementsAre(0));
  EXPECT_THAT(sink.snapshot_steps, IsEmpty());
}

TEST(RunLoop, StopsAdaptiveOutputAtItsLimitAndSaysSo) {
  JobCase job({}, R"(grid { cells: [1] length: [1] } time { step: 1 end: 100005 tolerance: 1 longest_step: 1 }
      phase_field { field { name: "u" initial { constant: 0 } } } output { snapshot_every: 1 })");
  EXPECT_EQ(job.run().sink.snapshot_steps.back(), kMaxSnapshots);
  EXPECT_THAT(job.sink.warnings, ElementsAre(mentions("snapshot_every has reached its limit", "from step 100001")));
}

TEST(RunLoop, StopsWhenCancelled) {
  RecordingSink sink;
  sink.cancel = true;
  EXPECT_THAT(failure_of([&] { run(*solver_of(10), {}, sink); }), mentions("CANCELLED"));
}

TEST(RunLoop, WarnsOfABlowUpAndThenStopsAtIt) {
  RecordingSink sink;
  EXPECT_THAT(failure_of([&] { run(*solver_of(1'000'000), {.series_every = 50}, sink); }),
              mentions("BLOW_UP: ink is not finite at index (", "by step", "smooth u and v"));
  EXPECT_THAT(sink.warnings, ElementsAre(mentions("far outside its first range")));
  EXPECT_LT(sink.series_steps.back(), 100'000);
}

}  // namespace
}  // namespace sim::testing
