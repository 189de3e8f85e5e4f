#include <omp.h>

#include <cstring>
#include <numbers>
#include <random>

#include "kernels/advection/stencil.h"
#include "kernels/advection/tiling.h"
#include "tests/support/advection_case.h"
#include "tests/support/devices.h"
#include "tests/support/each_variant.h"
#include "tests/support/failures.h"

namespace sim::testing {
namespace {

constexpr double kTwoPi = 2 * std::numbers::pi;

// Sides that are tiny, odd, prime, and just off the sizes of vectors, tiles and strips.
constexpr auto kAwkwardSizes =
    std::to_array<std::array<int, 2>>({{5, 5}, {5, 83}, {97, 5}, {6, 7}, {64, 64}, {131, 67}, {57, 130}, {362, 21}});

double between(std::mt19937& random, double low, double high) {
  return std::uniform_real_distribution(low, high)(random);
}

AdvectionCase blank_case(int nx, int ny, int steps, int periodic_axes) {
  return {.nx = nx,
          .ny = ny,
          .dx = 0.3,
          .dy = 0.7,
          .dt = 0.1,
          .steps = steps,
          .periodic_x = (periodic_axes & 1) != 0,
          .periodic_y = (periodic_axes & 2) != 0};
}

// Rough ink in a drifting vortex.
AdvectionCase smooth_flow(AdvectionCase problem, std::mt19937& random) {
  const double drift_x = between(random, -0.6, 0.6);
  const double drift_y = between(random, -0.6, 0.6);
  const double swirl = std::min(0.35, 0.004 * std::min(problem.nx, problem.ny));
  problem.ink =
      tabulate(problem, [&](double x, double y) { return std::sin(kTwoPi * (x + y)) + between(random, 0, 1); });
  problem.u = tabulate(
      problem, [&](double, double y) { return (drift_x + swirl * std::sin(kTwoPi * y)) * problem.dx / problem.dt; });
  problem.v = tabulate(
      problem, [&](double x, double) { return (drift_y - swirl * std::sin(kTwoPi * x)) * problem.dy / problem.dt; });
  return problem;
}

AdvectionCase random_signs(AdvectionCase problem, std::mt19937& random) {
  problem.ink = tabulate(problem, [&](double, double) { return between(random, -1, 1); });
  problem.u = tabulate(problem, [&](double, double) { return between(random, -1, 1) * problem.dx / problem.dt; });
  problem.v = tabulate(problem, [&](double, double) { return between(random, -1, 1) * problem.dy / problem.dt; });
  return problem;
}

// On a periodic grid, with the velocity given as Courant numbers.
template <class Ink>
AdvectionCase uniform_flow(int nx, int ny, int steps, double courant_x, double courant_y, Ink ink) {
  AdvectionCase problem = blank_case(nx, ny, steps, 3);
  problem.ink = tabulate(problem, ink);
  problem.u.assign(problem.ink.size(), courant_x * problem.dx / problem.dt);
  problem.v.assign(problem.ink.size(), courant_y * problem.dy / problem.dt);
  return problem;
}

double wave(double x, double y) { return std::sin(kTwoPi * x) * std::cos(kTwoPi * y); }

bool same_bits(const std::vector<double>& a, const std::vector<double>& b) {
  return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

class Advection : public OnTarget {
 protected:
  static std::vector<double> answer(const AdvectionCase& problem) { return solve(problem, GetParam()); }

  static void expect_plain_answer(const AdvectionCase& problem) {
    EXPECT_LE(relative_error(answer(problem), plain_answer(problem)), by_precision(1e-4, 1e-12))
        << problem.nx << " x " << problem.ny << ", periodic " << problem.periodic_x << problem.periodic_y << ", "
        << problem.steps << " steps";
  }
};

INSTANTIATE_TEST_SUITE_P(On, Advection, all_targets(), ::testing::PrintToStringParamName());

TEST_P(Advection, SpreadsAnImpulseByTheWeightsWorkedOutByHand) {
  AdvectionCase problem = uniform_flow(8, 8, 1, 0.5, -0.25, [](double, double) { return 0.0; });
  problem.ink[4 * 8 + 3] = 1;
  const std::array<double, 8> along_x = {0, 0, -1.0 / 16, 9.0 / 16, 9.0 / 16, -1.0 / 16, 0, 0};
  const std::array<double, 8> along_y = {0, 0, -5.0 / 128, 35.0 / 128, 105.0 / 128, -7.0 / 128, 0, 0};
  const std::vector<double> ink = answer(problem);
  for (int cell = 0; cell < 64; ++cell)
    EXPECT_NEAR(ink[cell], along_x.at(cell % 8) * along_y.at(cell / 8), by_precision(3e-7, 1e-15)) << cell;
}

TEST_P(Advection, MatchesThePlainLoopInSmoothFlows) {
  std::mt19937 random(1);
  for (int axes = 0; const auto& [nx, ny] : kAwkwardSizes) {
    expect_plain_answer(smooth_flow(blank_case(nx, ny, 1280, axes++ % 4), random));
    expect_plain_answer(smooth_flow(blank_case(nx, ny, 61, axes % 4), random));
  }
  expect_plain_answer(smooth_flow(blank_case(1101, 523, 23, 0), random));
  expect_plain_answer(smooth_flow(blank_case(1100, 523, 23, 3), random));
}

TEST_P(Advection, MatchesThePlainLoopWithRandomSigns) {
  std::mt19937 random(2);
  for (const auto& [nx, ny] : kAwkwardSizes) {
    for (int axes = 0; axes < 4; ++axes) {
      for (const int steps : {1, 20}) expect_plain_answer(random_signs(blank_case(nx, ny, steps, axes), random));
    }
  }
  expect_plain_answer(random_signs(blank_case(1101, 523, 20, 1), random));
}

// Every step has the same weights, so an error in their sum would compound.
TEST_P(Advection, KeepsTheMeanOverManySteps) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 20; ++trial) {
    const double courant_x = between(random, -1, 1);
    const auto problem = uniform_flow(24, 20, 1280, courant_x, between(random, -1, 1),
                                      [](double x, double y) { return 1 + wave(x, y) / 2; });
    const auto solver = solver_for(problem, GetParam());
    solver->advance({});
    EXPECT_NEAR(solver->observe().series.at(0).value, 1, by_precision(3e-6, 1e-14));
  }
}

TEST_P(Advection, IsThirdOrderInUniformFlow) {
  const auto error = [](int n) {
    const double shift_x = 0.4;
    const double shift_y = -0.7;
    const AdvectionCase problem = uniform_flow(n, n, n, shift_x, shift_y, wave);
    return relative_error(answer(problem),
                          tabulate(problem, [&](double x, double y) { return wave(x - shift_x, y - shift_y); }));
  };
  const int n = by_precision(24, 64);
  EXPECT_NEAR(std::log2(error(n) / error(2 * n)), 3, by_precision(0.05, 0.01));
}

// In u = -x the exact answer from ink = x is x exp(t). The cubic is exact in space, which leaves the error in time.
TEST_P(Advection, IsFirstOrderInTimeWhereTheVelocityVaries) {
  const auto error = [](int steps) {
    AdvectionCase problem{.nx = 64, .ny = 5, .dx = 1.0 / 64, .dt = 0.25 / steps, .steps = steps};
    problem.ink = tabulate(problem, [](double x, double) { return x - 0.5; });
    problem.u = tabulate(problem, [](double x, double) { return 0.5 - x; });
    problem.v.assign(problem.ink.size(), 0);
    constexpr int kCell = 2 * 64 + 40;
    return std::abs(answer(problem)[kCell] - problem.ink[kCell] * std::exp(0.25));
  };
  EXPECT_NEAR(std::log2(error(16) / error(32)), 1, 0.02);
}

TEST_P(Advection, ShiftsAtCourantNumberOne) {
  std::mt19937 random(4);
  for (const auto& [right, up] : {std::pair{1, 0}, {0, -1}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}}) {
    const AdvectionCase problem =
        uniform_flow(75, 41, 19, right, up, [&](double, double) { return between(random, -1, 1); });
    std::vector<double> shifted(problem.ink.size());
    for (int cell = 0; cell < std::ssize(shifted); ++cell) {
      shifted[(cell / 75 + 41 + 19 * up) % 41 * 75 + (cell % 75 + 75 + 19 * right) % 75] = problem.ink[cell];
    }
    EXPECT_LE(relative_error(answer(problem), shifted), by_precision(1e-5, 2e-14)) << right << ", " << up;
  }
}

TEST_P(Advection, KeepsTheFrameToTheBitEvenWhenDenormal) {
  std::mt19937 random(5);
  AdvectionCase problem = random_signs(blank_case(70, 37, 7, 0), random);
  for (double& ink : problem.ink) ink = static_cast<float>(ink);
  problem.ink[1] = by_precision(0x1p-140, 0x1p-1060);
  problem.ink[2] = -0.0;
  const std::vector<double> ink = answer(problem);
  for (int cell = 0; cell < std::ssize(ink); ++cell) {
    const bool frame = cell % 70 < 2 || cell % 70 >= 68 || cell / 70 < 2 || cell / 70 >= 35;
    EXPECT_EQ(same_bits({ink[cell]}, {problem.ink[cell]}), frame) << cell;
  }
}

TEST_P(Advection, GivesTheSameBitsHoweverTheRunIsSplit) {
  std::mt19937 random(6);
  for (int axes = 0; axes < 4; ++axes) {
    AdvectionCase problem = smooth_flow(blank_case(401 + axes, 300, 40, axes), random);
    // Tails that underflow, to zeros of either sign.
    for (std::size_t cell = 0; cell < problem.ink.size() / 2; ++cell)
      problem.ink[cell] *= by_precision(1e-44, 1e-322) * (cell % 3 == 0 ? 1 : 0);
    const auto solver = solver_for(problem, GetParam());
    while (!solver->finished())
      solver->advance({.step = solver->now().step + 1 + static_cast<std::int64_t>(random() % 7)});
    EXPECT_TRUE(same_bits(ink_of(*solver), answer(problem))) << axes;
  }
}

TEST_P(Advection, GivesTheSameBitsOnAnyNumberOfThreads) {
  std::mt19937 random(7);
  const AdvectionCase problem = smooth_flow(blank_case(731, 290, 21, 1), random);
  const auto on_threads = [&](int threads) {
    const int usual = omp_get_max_threads();
    omp_set_num_threads(threads);
    const auto solver = solver_for(problem, GetParam());
    solver->advance({});
    std::vector<double> values = ink_of(*solver);
    values.push_back(solver->observe().series.at(0).value);
    omp_set_num_threads(usual);
    return values;
  };
  EXPECT_TRUE(same_bits(on_threads(1), on_threads(13)));
}

TEST_P(Advection, ShortensTheLastStepToReachTheEnd) {
  std::mt19937 random(8);
  const AdvectionCase given = smooth_flow(blank_case(33, 29, 9, 0), random);
  advection::Problem problem = problem_of(given);
  problem.time = FixedSteps::until(given.dt, 0.94);
  const auto solver = make_solver(problem, GetParam(), arrays_of(given));
  solver->advance({});
  PlainAdvection<double> plain(given);
  plain.run();
  plain.step(0.04);
  EXPECT_EQ(solver->now().step, 10);
  EXPECT_EQ(solver->now().time, 0.94);
  EXPECT_LE(relative_error(ink_of(*solver), plain.ink()), by_precision(1e-5, 1e-13));
}

// The host's check and the solver's must agree.
TEST_P(Advection, RefusesBadInputsAsValidationDoes) {
  const auto refusal = [](const AdvectionCase& given) {
    std::string message = failure_of([&] { solver_for(given, GetParam()); });
    EXPECT_EQ(failure_of([&] { check_inputs_of(problem_of(given), GetParam().precision, arrays_of(given)); }), message);
    return message;
  };
  AdvectionCase problem = uniform_flow(9, 7, 1, 0, 0, wave);
  problem.periodic_x = false;
  problem.u[3 * 9 + 1] = 1000;  // in the frame, where it moves nothing
  problem.v[3 * 9 + 4] = -7 * (1 + 0.7e-6);
  EXPECT_EQ(refusal(problem), "no error");
  problem.v[3 * 9 + 4] = -7 * (1 + 1.3e-6);
  EXPECT_THAT(refusal(problem), mentions("INVALID_INPUT", "Courant number of 1.000001"));
  problem.v[3 * 9 + 4] = -10.5;
  EXPECT_THAT(refusal(problem), mentions("Courant number of 1.5", "v reaches 10.5", "largest valid step is 0.0666667"));
  problem.dt = 0.0666667;
  EXPECT_EQ(refusal(problem), "no error");
  problem.ink[2 * 9 + 5] = problem.ink[6 * 9 + 1] = std::nan("");
  EXPECT_THAT(refusal(problem), mentions("INVALID_INPUT: ink: NaN at index (2, 5)"));
}

TEST_P(Advection, WarnsOnceOfGrowthButNotOfOvershootAtAnEdge) {
  const auto warnings = [](const AdvectionCase& problem) {
    const auto solver = solver_for(problem, GetParam());
    std::size_t count = 0;
    while (!solver->finished()) {
      solver->advance({.step = solver->now().step + 10});
      count += solver->observe().warnings.size();
    }
    return count;
  };
  std::mt19937 random(9);
  EXPECT_EQ(warnings(random_signs(blank_case(60, 60, 300, 0), random)), 1);
  EXPECT_EQ(
      warnings(uniform_flow(60, 60, 300, 0.3, 0.45, [](double x, double y) { return x < 0.5 && y < 0.5 ? 1.0 : 0.0; })),
      0);
  EXPECT_EQ(warnings(uniform_flow(60, 60, 300, 0.3, 0.45, [](double, double) { return 0.7; })), 0);
}

TEST(CubicWeights, SumToExactlyOneInFloat32AndFollowTheDefinition) {
  std::mt19937 random(10);
  for (int trial = 0; trial < 100'000; ++trial) {
    const auto c = static_cast<float>(between(random, -1, 1) * (trial % 2 == 0 ? 1 : 1e-3));
    std::array<double, 5> weights{};
    std::ranges::copy(advection::cubic_weights(c).at, weights.begin());
    if (c < 0) std::ranges::reverse(weights);
    const PlainWeights<double> plain(std::abs(c));
    ASSERT_EQ(weights[0] + weights[1] + weights[2] + weights[3], 1.0) << c;
    ASSERT_EQ(weights[4], 0) << c;
    ASSERT_THAT(weights,
                ::testing::Pointwise(::testing::DoubleNear(4e-7), {plain.far, plain.near, plain.here, plain.down, 0.0}))
        << c;
  }
}

TEST(Tiling, CoversTheGridAndKeepsOnlySmallOnesOnTheChip) {
  const std::vector<advection::Block> blocks = {{false, 4, 8, 132}, {true, 2, 12, 132}};
  for (const int side : {5, 256, 1000, 70'000}) {
    const advection::Region region{side, side, 2, side - 2, 2, side - 2};
    const std::vector<advection::Tiling> tilings = tilings_for(blocks, region, Precision::kFloat32);
    EXPECT_EQ(tilings.at(0).block.resident, side <= 256) << side;
    for (const auto& [block, steps, cover, name] : tilings) {
      EXPECT_GE(std::int64_t{cover.width} * cover.across, region.x_end) << name;
      EXPECT_GE(std::int64_t{cover.height} * (cover.count / cover.across), region.height()) << name;
      EXPECT_GE(std::min(cover.x_margin, cover.y_margin), advection::kReach * steps) << name;
      EXPECT_TRUE(!block.resident || cover.count <= 132) << name;
    }
  }
}

class GpuTilings : public ::testing::Test {
  void SetUp() override { need_gpu(); }

 protected:
  static void expect_same_bits(const AdvectionCase& problem, std::size_t stride = 1) {
    for (const Precision precision : {Precision::kFloat32, Precision::kFloat64}) {
      std::vector<double> by_default;
      const auto run = [&](const std::string& name) {
        const std::vector<double> ink = solve(problem, {DeviceKind::kGpu, precision});
        if (name.empty()) by_default = ink;
        EXPECT_TRUE(ink == by_default) << problem.nx << " x " << problem.ny << ", " << name;
      };
      EXPECT_GE(for_each_variant(run, stride), 2);
    }
  }
};

// The tests above hold the default to the plain loop.
TEST_F(GpuTilings, AllGiveTheSameBits) {
  std::mt19937 random(11);
  for (int axes = 0; const auto& [nx, ny] : {std::pair{5, 5}, {7, 150}, {333, 217}, {334, 219}, {1500, 1301}}) {
    const AdvectionCase blank = blank_case(nx, ny, 37, axes++ % 4);
    expect_same_bits(smooth_flow(blank, random));
    expect_same_bits(random_signs(blank, random));
  }
}

// For the race checker, which is slow.
TEST_F(GpuTilings, AgreeOverAFewShortPasses) {
  std::mt19937 random(12);
  expect_same_bits(smooth_flow(blank_case(150, 90, 9, 1), random), 3);
}

}  // namespace
}  // namespace sim::testing
