#include "kernels/krylov/convergence.h"

#include <cmath>

#include "tests/support/failures.h"

namespace sim::testing {
namespace {

using krylov::Convergence;

// Feeds it residual(iteration) to the end, where rounding could explain `bound`.
Convergence follow(const std::function<double(int)>& residual, double bound = 1e-15) {
  Convergence convergence({.tolerance = 1e-12, .max_iterations = 5000});
  for (int iteration = 0; !convergence.ended(); ++iteration)
    convergence.record(residual(iteration), [&] { return bound; });
  return convergence;
}

std::string outcome(const Convergence& convergence) {
  return failure_of([&] {
    if (const std::optional<Error> error = convergence.failure("")) throw Error(*error);
  });
}

TEST(Convergence, SlowProgressIsNotStagnationEvenNearTheFloor) {
  const Convergence slow = follow([](int n) { return std::pow(0.99, n); }, 1e-10);
  EXPECT_EQ(outcome(slow), "no error");
  EXPECT_EQ(slow.iterations(), 2750);
}

TEST(Convergence, TheFloorIsNoticedSoon) {
  const Convergence flat = follow([](int n) { return std::max(std::pow(0.03, n), 9e-10); }, 1e-8);
  EXPECT_THAT(outcome(flat), mentions("STAGNATED", "floor", "near 9e-10", "1.1e-09 or more"));
  EXPECT_EQ(flat.iterations(), 10);
  EXPECT_LE(follow([](int n) { return std::max(std::pow(0.03, n), 9e-10 * std::pow(0.99, n)); }, 1e-8).iterations(),
            20);
}

TEST(Convergence, APlateauFarAboveTheFloorIsGivenTime) {
  EXPECT_EQ(outcome(follow([](int n) { return n < 150 ? 1.0 : 1e-13; })), "no error");
  EXPECT_THAT(outcome(follow([](int n) { return n == 0 ? 1 : 0.5; })), mentions("STAGNATED", "not fallen below 0.5"));
}

TEST(Convergence, ASlowFallFromAnEarlyPeakIsProgress) {
  EXPECT_EQ(outcome(follow([](int n) { return n == 0 ? 1 : 30 * std::pow(0.99, n); })), "no error");
}

TEST(Convergence, GrowthAndNaNAreDivergence) {
  EXPECT_THAT(outcome(follow([](int n) { return std::pow(3.0, n); })), mentions("DIVERGED", "iteration 21"));
  EXPECT_THAT(outcome(follow([](int n) { return n < 2 ? 1 : NAN; })), mentions("DIVERGED", "iteration 2"));
}

}  // namespace
}  // namespace sim::testing
