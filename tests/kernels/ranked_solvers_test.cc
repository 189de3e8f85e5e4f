// Any number of ranks give the answer of one, on uneven sizes, and go on from each other's checkpoints.

#include <gmock/gmock.h>

#include <bit>
#include <numbers>

#include "tests/support/devices.h"
#include "tests/support/failures.h"
#include "tests/support/poisson_case.h"
#include "tests/support/shared_run.h"

namespace sim::testing {
namespace {

constexpr double kToTheBit = 0;

bool has_same_bits(const std::vector<double>& one, const std::vector<double>& other) {
  return std::ranges::equal(one, other, {}, std::bit_cast<std::uint64_t, double>, std::bit_cast<std::uint64_t, double>);
}

std::string stored_input(const std::string& shape, char name) {
  return fmt::format(R"({{ array {{ digest: "xxh3-128:{}" type: FLOAT64 shape: {} }} }})", std::string(32, name),
                     shape);
}

class RankedSolvers : public OnTarget {
 protected:
  static double rounding() { return by_precision(2e-4, 1e-11); }

  static void expect_alike(const SharedRun& run, const SharedRun& one, double tolerance) {
    EXPECT_EQ(run.steps, one.steps);
    for (const auto& [name, values] : one.fields) {
      EXPECT_LE(relative_error(run.fields.at(name), values), tolerance) << name;
      EXPECT_TRUE(tolerance > 0 || has_same_bits(run.fields.at(name), values)) << name;
    }
    for (const auto& [name, value] : run.numbers) {
      if (name.ends_with("_seconds") || name.starts_with("kernel") || name == "transfers") continue;
      EXPECT_NEAR(value, one.numbers.at(name), std::max(tolerance, 1e-12) * std::max(std::abs(value), 1.0)) << name;
    }
  }

  // Each run also goes on from the checkpoint of the one before, and one rank from the last.
  static void expect_same_on(const std::vector<int>& counts, const std::string& text, const Changes& changes,
                             double tolerance) {
    SCOPED_TRACE(text + fmt::format(" with {}", changes));
    const SharedRun one(GetParam(), text, changes, 1);
    SharedRun::State saved = one.saved;
    for (const int ranks : counts) {
      SCOPED_TRACE(fmt::format("on {} ranks", ranks));
      const SharedRun run(GetParam(), text, changes, ranks);
      expect_alike(run, one, tolerance);
      EXPECT_EQ(run.warnings.size(), one.warnings.size());
      if (ranks == counts.back()) expect_alike(SharedRun(GetParam(), text, changes, ranks, &saved), one, tolerance);
      saved = run.saved;
    }
    expect_alike(SharedRun(GetParam(), text, changes, 1, &saved), one, tolerance);
  }
};

const std::vector<int> kAllCounts = {2, 3, 4, 8};

constexpr const char* kSwirl = R"text(
  grid { cells: [131, 77] length: [1, 1] } time { step: 0.005 end: 0.113 }
  advection { ink { formula: "uniform()" } u { formula: "sin(2*pi*y)" } v { formula: "cos(5*x + 3*y)" } })text";

TEST_P(RankedSolvers, AdvectToTheBit) {
  expect_same_on(kAllCounts, kSwirl, {}, kToTheBit);
  expect_same_on(kAllCounts, kSwirl, {"grid.periodic=[true, true]", "advection.ink=" + stored_input("[77, 131]", 'a')},
                 kToTheBit);
  expect_same_on({3, 8}, kSwirl, {"grid.periodic=[true, false]", "grid.cells=[200, 9]"}, kToTheBit);
  expect_same_on({6}, kSwirl, {"grid.periodic=[false, true]", "grid.cells=[12, 5]"}, kToTheBit);
}

constexpr const char* kTwoFields = R"text(
  grid { cells: [37, 29] spacing: [1, 1] periodic: [true, true] } time { step: 0.005 steps: 14 }
  phase_field {
    free_energy: "(c^2 - 1)^2 / 4 + c^2*eta^2 / 8"
    field { name: "c" conserved: true kappa { constant: 1 } noise { constant: 1e-3 } initial { formula: "0.2*normal()" } }
    field { name: "eta" kappa { constant: 2 } source { formula: "0.1*sin(t + x + 2*y)" } initial { formula: "uniform()" } } })text";

constexpr const char* kDifferences = "phase_field.discretization=FINITE_DIFFERENCE";
constexpr const char* kVaryingMobility = "phase_field.field.c.mobility.formula=1 + c^2/2";
const Changes kCube = {"grid.cells=[13, 11, 9]", "grid.spacing=[1, 1, 1]", "grid.periodic=[true, true, true]"};

Changes plus(Changes changes, const Changes& more) {
  changes.insert(changes.end(), more.begin(), more.end());
  return changes;
}

TEST_P(RankedSolvers, TakeFiniteDifferencesToTheBit) {
  expect_same_on(kAllCounts, kTwoFields, {kDifferences}, kToTheBit);
  expect_same_on({3, 8}, kTwoFields,
                 plus(kCube, {kDifferences, "grid.periodic=[false, true, false]", kVaryingMobility}), kToTheBit);
  expect_same_on(
      {4}, kTwoFields,
      {kDifferences, "grid.periodic=[false, false]", "phase_field.mask.formula=(x-17)^2 + (y-15)^2 > 20",
       "phase_field.field.c.initial=" + stored_input("[29, 37]", 'b'),
       R"(phase_field.field.c.boundary=[{on: "x_low" value { formula: "y/60" }}, {on: "y_high" flux { constant: 0.1 }}])",
       R"(phase_field.field.eta.boundary=[{on: "y_low" value )" + stored_input("[37]", 'c') + "}]"},
      kToTheBit);
  const std::string crystal = R"text(
    grid { cells: [50] spacing: [1] periodic: [true] } time { step: 0.005 steps: 14 }
    phase_field { free_energy: "n^4 / 4" discretization: FINITE_DIFFERENCE
      field { name: "n" conserved: true linear_term: "(1 - k2)^2 - 0.25" initial { formula: "0.3*uniform()" } } })text";
  expect_same_on({8}, crystal, {}, kToTheBit);
}

TEST_P(RankedSolvers, TransformToRounding) {
  expect_same_on(kAllCounts, kTwoFields, {"phase_field.scheme=ETDRK2"}, rounding());
  expect_same_on(kAllCounts, kTwoFields, plus(kCube, {"grid.periodic=[false, true, false]", kVaryingMobility}),
                 rounding());
  expect_same_on({2}, kTwoFields, {"grid.cells=[192, 90]", kVaryingMobility, "time.steps=5"},
                 rounding());  // in chunks
  expect_same_on({3}, kTwoFields,
                 {"grid.cells=[150, 243]", "grid.periodic=[false, true]", kVaryingMobility, "time.steps=5"},
                 rounding());
  expect_same_on({3}, kTwoFields,
                 {"grid.periodic=[true, false]", "time={step: 0.01 end: 0.3 tolerance: 1e-3}",
                  "phase_field.field.c.noise.constant=0",
                  R"(phase_field.field.eta.boundary=[{on: ["y_low", "y_high"] value { formula: "x/40" }}])"},
                 rounding());
}

// The modes that a half spectrum holds twice would part, and grow unseen.
TEST_P(RankedSolvers, KeepASpectrumHermitian) {
  const std::string growing = R"text(
    grid { cells: [18, 15] spacing: [2, 2] periodic: [true, true] } time { step: 0.25 steps: 200 }
    phase_field { free_energy: "u^4 / 4" field { name: "u" linear_term: "k2 - 1" initial { formula: "0.5 + 0.1*uniform()" } } })text";
  for (const Changes& changes :
       {Changes(), plus(kCube, {"grid.cells=[6, 7, 5]"}), plus(kCube, {"grid.cells=[5, 6, 4]"})}) {
    const std::vector<double> u = SharedRun(GetParam(), growing, changes, 3).fields.at("u");
    EXPECT_LT(relative_error(u, std::vector(u.size(), 1.0)), rounding());
  }
}

TEST_P(RankedSolvers, RefuseAndBlowUpAlike) {
  for (const std::string change : {"advection.ink.formula=1 / (x < 0.7 + (y < 0.6))", "time.step=0.1"}) {
    const auto on = [&](int ranks) { return failure_of([&] { SharedRun(GetParam(), kSwirl, {change}, ranks); }); };
    EXPECT_THAT(on(1), mentions("INVALID_INPUT"));
    EXPECT_EQ(on(4), on(1));
  }
}

INSTANTIATE_TEST_SUITE_P(, RankedSolvers, all_targets(), ::testing::PrintToStringParamName());

class RankedPoisson : public RankedSolvers {
 protected:
  // Short of the answer, so that any other cycle than one rank's would show.
  static void expect_same_cycles(const std::vector<int>& counts, const std::string& text, const Changes& changes = {},
                                 double tolerance = 1e-10) {
    expect_same_on(counts, text, plus({"poisson.tolerance=1e-7"}, changes), tolerance);
  }
};

TEST_P(RankedPoisson, CycleGeometrically) {
  constexpr double kOfFloat32Cycles = 1e-7;
  expect_same_cycles(kAllCounts, poisson_box({301, 267}, "vffv"), {}, kOfFloat32Cycles);
  expect_same_cycles({3, 8}, poisson_box({70, 531}, "ffpp"), {"poisson.cycle=V"}, kOfFloat32Cycles);
  expect_same_cycles({4}, poisson_box({256, 512}, "p"), {"poisson.absorption.constant=1e-4"}, kOfFloat32Cycles);
  expect_same_cycles({3, 8}, poisson_box({37, 67, 45}, "vfppff"), {}, kOfFloat32Cycles);
  expect_same_cycles({8}, poisson_box({64, 64, 32}, "v"), {"grid.spacing=[1, 1, 4]"}, kOfFloat32Cycles);
}

TEST_P(RankedPoisson, CycleOverTiles) {
  const Changes tiles = {"poisson.method=INTERPOLATED_STENCIL", "poisson.tile=8"};
  expect_same_cycles(kAllCounts, poisson_box({91, 75}, "vffv"), tiles);
  expect_same_cycles({4}, poisson_box({45, 52}, "p"), plus(tiles, {"poisson.coarse_on_cpu=true"}));
  expect_same_cycles({3}, poisson_box({60, 52}, "ppvv"), plus(tiles, {"poisson.coefficient.formula=2 + sin(9*x*y)"}));
}

constexpr const char* kPores = "poisson.coefficient.formula=(uniform() > 0.3) * (1 + 9*x)";

TEST_P(RankedPoisson, CycleOverAggregates) {
  expect_same_cycles(kAllCounts, poisson_box({77, 53}, "vffv"), {kInclusion});
  expect_same_cycles({3, 4}, poisson_box({171, 153}, "f"),
                     {kPores, kAcrossX, "poisson.source.formula=0", "poisson.tolerance=1e-4"}, 1e-8);
  expect_same_cycles({2, 8}, poisson_box({40, 41, 48}, "ffppff"), {kPores, "poisson.tolerance=1e-3"}, 1e-8);
  // Two levels are shared, and the cycles become W-cycles.
  expect_same_cycles({4}, poisson_box({288, 261}, "vfpp"),
                     {"poisson.coefficient.formula=1 + 999*(uniform() > 0.5)", "poisson.tolerance=1e-3"}, 1e-8);
  expect_same_cycles({3}, poisson_box({41, 45}, "p"), {"poisson.method=ADDITIVE_CORRECTION", "poisson.tolerance=1e-3"});
}

TEST_P(RankedPoisson, Project) {
  const std::string flow = fmt::format(R"text(
    grid {{ cells: [45, 38] length: [1, 1] periodic: [false, true] }}
    poisson {{ method: MULTIGRID cycle: V divergence_of {{ u {{ formula: "sin(5*x*y)" }} v {} }}
      boundary {{ on: "x_low" flux {{ formula: "y" }} }} boundary {{ on: "x_high" value {{ formula: "y*y" }} }} }})text",
                                       stored_input("[39, 45]", 'd'));
  expect_same_cycles({3, 8}, flow, {}, 1e-7);
}

// Against mathematics: sin(pi x) sin(pi y) is an eigenvector of the differences.
TEST_P(RankedPoisson, FindTheExactAnswer) {
  constexpr int kCells = 90;
  const double eigenvalue = 2 * std::pow(2 * kCells * std::sin(std::numbers::pi / (2 * kCells)), 2);
  const Changes changes = {fmt::format("poisson.source.formula=-{} * sin(pi*x) * sin(pi*y)", eigenvalue),
                           "poisson.tolerance=1e-11"};
  const Grid grid{2, {kCells, kCells, 1}, {}, {1.0 / kCells, 1.0 / kCells, 0}, {}};
  const InputField exact{"phi", "phi", formula::parse("sin(pi*x) * sin(pi*y)", {"x", "y"})};
  EXPECT_LT(relative_error(SharedRun(GetParam(), poisson_box({kCells, kCells}, "v"), changes, 6).fields.at("phi"),
                           all_values(*open_input(exact, grid, {}))),
            1e-10);
}

INSTANTIATE_TEST_SUITE_P(, RankedPoisson, float64_targets(), ::testing::PrintToStringParamName());

TEST(RankMessages, AreAsFewAsEachMethodPromises) {
  const auto sent = [](const std::string& text, const Changes& changes, int ranks) {
    const SharedRun run({DeviceKind::kCpu, Precision::kFloat64}, text, changes, ranks);
    const auto steps = static_cast<double>(run.steps - SharedRun::kPause);
    return std::pair(static_cast<double>(run.sent.messages) / steps, static_cast<double>(run.sent.bytes) / steps);
  };
  // Two neighbours get 16 rows every eight steps.
  EXPECT_EQ(sent(kSwirl, {"grid.periodic=[true, true]", "resources.blocks=[1, 3]", "time.steps=35"}, 3),
            std::pair(2 / 8.0, 2 * 16 * 131 * 8 / 8.0));
  // Both fields' 8 rows go in one message, every four steps.
  EXPECT_EQ(sent(kTwoFields, {kDifferences, "resources.blocks=[1, 3]", "time.steps=19"}, 3),
            std::pair(2 / 4.0, 2 * 2 * 8 * 37 * 8 / 4.0));
  // Each field goes there and back, and each time 3/4 of a rank's modes leave it.
  EXPECT_EQ(sent(kTwoFields, {"grid.cells=[30, 16]", "phase_field.field.c.noise.constant=0"}, 4),
            std::pair(4 * 3.0, 4 * 3 * (32 * 16 / 16.0) * 8));
  // The residual to three neighbours, the coarse answer to three ranks, and phi across two faces.
  const std::string square = poisson_box({256, 256}, "v");
  EXPECT_EQ(sent(square, {"poisson.method=INTERPOLATED_STENCIL", "resources.blocks=[2, 2]"}, 4).first, 8);
  EXPECT_GT(sent(square, {"poisson.cycle=V", "resources.blocks=[2, 2]"}, 4).first, 8);
}

}  // namespace
}  // namespace sim::testing
