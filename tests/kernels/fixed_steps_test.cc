#include "kernels/solver/fixed_steps.h"

#include <random>

#include "tests/support/failures.h"

namespace sim::testing {
namespace {

TEST(FixedSteps, AddsNoStepForRounding) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 10'000; ++trial) {
    const auto thousandths = static_cast<double>(1 + random() % 999);
    const auto count = static_cast<std::int64_t>(1 + random() % 1'000'000);
    const FixedSteps time = FixedSteps::until(thousandths / 1000, thousandths * static_cast<double>(count) / 1000);
    ASSERT_EQ(time.count, count);
    ASSERT_EQ(time.last_step, time.step);
    ASSERT_EQ(time.first_reaching(time.time_at(count / 2)), count / 2);
  }
}

TEST(FixedSteps, ShortensTheLastStep) {
  const FixedSteps time = FixedSteps::until(0.25, 1.125);
  EXPECT_EQ(time.count, 5);
  EXPECT_EQ(time.last_step, 0.125);
  EXPECT_EQ(time.time_at(5), 1.125);
  EXPECT_EQ(time.first_reaching(0.3), 2);
  EXPECT_EQ(time.first_reaching(1.125), 5);
  EXPECT_EQ(time.first_reaching(1.2), 6);
  EXPECT_EQ(FixedSteps::until(1, 1e-20).count, 1);
  EXPECT_EQ(FixedSteps::until(1, 0).count, 0);
}

TEST(FixedSteps, RefusesTooMany) {
  EXPECT_THAT(failure_of([] { FixedSteps::counted(1e308, 4); }), mentions("float64 cannot hold"));
  EXPECT_THAT(failure_of([] { FixedSteps::until(1e-300, 1e300); }), mentions("more than the limit of 999999999"));
}

}  // namespace
}  // namespace sim::testing
