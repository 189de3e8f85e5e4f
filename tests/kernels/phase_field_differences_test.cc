// Phase fields by finite differences.

#include <omp.h>

#include <numbers>
#include <random>

#include "kernels/device/cuda_compiler.h"
#include "kernels/phase_field/differences.h"
#include "kernels/stencil/cuda_source.h"
#include "tests/support/devices.h"
#include "tests/support/failures.h"
#include "tests/support/job_case.h"
#include "tests/support/largest_step.h"
#include "tests/support/plain_differences.h"
#include "tests/support/spinodal.h"

namespace sim::testing {
namespace {

constexpr const char* kByDifferences = "phase_field.discretization=FINITE_DIFFERENCE";

std::string by_differences(const std::string& grid, const std::string& time, const std::string& model) {
  return fmt::format("grid {{ {} }} time {{ {} }} phase_field {{ discretization: FINITE_DIFFERENCE {} }}", grid, time,
                     model);
}

Changes explicit_spinodal(const Changes& more = {}) {
  Changes changes = {kByDifferences, "time.step=0.004"};
  changes.insert(changes.end(), more.begin(), more.end());
  return changes;
}

class Differences : public OnTarget {};
class ExactDifferences : public OnTarget {};

TEST_P(Differences, AWaveDecaysAtTheRateOfTheStencilsSymbol) {
  const double k2 =
      4 * std::pow(std::sin(std::numbers::pi * 5 / 150), 2) + std::pow(std::sin(std::numbers::pi * 3 / 150), 2);
  const std::string wave = "sin(2*pi*5*x/150) * cos(pi*3*y/150)";
  for (const bool conserved : {false, true}) {
    const std::string field = fmt::format(
        R"(field {{ name: "u" conserved: {} linear_term: "0.5 - 2*k2 + (2*k2)^2/4" initial {{ formula: "{}" }} }})",
        conserved, wave);
    JobCase job(GetParam(), by_differences("cells: [150, 75] spacing: [1, 2] periodic: [true, false]",
                                           "step: 0.02 steps: 50", field));
    const double factor = std::pow(1 - 0.02 * (conserved ? k2 : 1) * (0.5 - 2 * k2 + k2 * k2), 50);
    EXPECT_LT(job.run().error("u", fmt::format("{} * {}", factor, wave)), by_precision(2e-5, 1e-13)) << conserved;
  }
}

struct Sides {
  std::vector<bool> periodic;
  std::string boundaries;
  PlainDifferences plain;
};

/// Each is periodic, closed, fixed or fed.
Sides random_sides(std::size_t dimensions, std::mt19937& random) {
  Sides sides;
  for (std::size_t side = 0; side < 2 * dimensions; ++side) {
    if (side % 2 == 0) sides.periodic.push_back(random() % 3 == 0);
    const auto kind = sides.periodic.back() ? 0 : random() % 3;
    const double amount = 0.125 * static_cast<double>(random() % 7) - 0.3;
    if (kind == 0) continue;
    if (kind == 1) sides.plain.values.at(side) = amount;
    if (kind == 2) sides.plain.fluxes.at(side) = amount;
    sides.boundaries += fmt::format(R"(boundary {{ on: "{}" {} {{ constant: {} }} }})", kSideNames.at(side),
                                    kind == 1 ? "value" : "flux", amount);
  }
  return sides;
}

// The larger grids have tiles that touch no side.
TEST_P(ExactDifferences, EverySideAndMaskGivesWhatPlainLoopsGive) {
  std::mt19937 random(5);
  const std::vector<std::vector<int>> grids = {{700},   {1},       {131, 67},  {2, 9},
                                               {37, 1}, {3, 2, 5}, {1, 6, 40}, {47, 33, 19}};
  for (int round = 0; const std::vector<int>& cells : grids) {
    auto [periodic, sides, plain] = random_sides(cells.size(), random);
    const std::string mask = round++ % 2 == 0 ? "sin(x + 2*y + 3*z) + 0.8" : "1";
    const std::vector<double> spacing = {1, 1.5, 1.25};
    JobCase job(GetParam(), by_differences(fmt::format("cells: {} spacing: {} periodic: {}", cells,
                                                       std::span(spacing).first(cells.size()), periodic),
                                           "step: 0.002 steps: 6",
                                           fmt::format(R"txt(free_energy: "(u^2 - 1)^2 / 4" mask {{ formula: "{}" }}
                                 field {{ name: "u" conserved: true mobility {{ formula: "1 + u^2" }} kappa {{ constant: 1 }}
                                          initial {{ formula: "uniform() - 0.5" }} {} }})txt",
                                                       mask, sides)));
    plain.grid = job.grid();
    plain.inside = all_values(*open_input({"", "", formula::parse(mask, {"x", "y", "z"})}, job.grid(), {}));
    std::vector<double> expected = job.field("u");
    for (int step = 0; step < 6; ++step) plain.step(expected, 0.002);
    EXPECT_LT(relative_error(job.run().field("u"), expected), 1e-14) << ::testing::PrintToString(cells) << sides;
  }
}

TEST_P(ExactDifferences, ConvergeToTheSpectralAnswerAtSecondOrder) {
  const auto error_on = [](int cells) {
    const Changes both = {fmt::format("grid={{cells:[{0},{0}] length:[40,40] periodic:[true,false]}}", cells),
                          "phase_field.field.c.initial.formula=0.5 + 0.1*sin(2*pi*x/40)*cos(3*pi*y/40)",
                          "time={step:0.002 end:2}"};
    Changes explicitly = both;
    explicitly.emplace_back(kByDifferences);
    return relative_error(JobCase(GetParam(), kSpinodal, explicitly).run().field("c"),
                          JobCase(GetParam(), kSpinodal, both).run().field("c"));
  };
  EXPECT_NEAR(std::log2(error_on(20) / error_on(40)), 2, 0.1);
}

TEST_P(ExactDifferences, LayersConductInSeriesBetweenAFluxAndAValue) {
  const std::string text = by_differences("cells: [8] length: [2]", "step: 0.005 end: 60", R"txt(
    field { name: "u" kappa { formula: "if(x < 1, 4, 1)" } initial { constant: 0 }
            boundary { on: "x_low" flux { constant: 2 } } boundary { on: "x_high" value { constant: 3 } } })txt");
  EXPECT_LT(JobCase(GetParam(), text).run().error("u", "if(x < 1, 5 + (1 - x)/2, 3 + 2*(2 - x))"), 1e-12);
}

TEST_P(ExactDifferences, WallsMayChangeWithTime) {
  const std::string text = by_differences("cells: [6, 5] length: [1, 1]", "step: 0.005 steps: 40", R"txt(
    field { name: "u" kappa { constant: 1 } initial { formula: "x*y" } source { formula: "x" }
            boundary { on: ["x_low", "y_low", "y_high"] value { formula: "x*(y + t)" } }
            boundary { on: "x_high" flux { formula: "y + t" } } })txt");
  EXPECT_LT(JobCase(GetParam(), text).run().error("u", "x*(y + 0.2)"), 1e-14);
}

TEST_P(ExactDifferences, AFlatInterfaceHasItsEnergy) {
  JobCase job(GetParam(), kSpinodal,
              {kByDifferences, "grid={cells:[80] length:[40]}", "time={step:0.0007 end:20}",
               "phase_field.field.c.initial.formula=0.5 + 0.2*tanh((x - 20)/2.5)", "output.series_every=2000"});
  const std::vector<double>& energy = job.run().sink.series.at("free_energy");
  EXPECT_TRUE(std::ranges::is_sorted(energy, std::greater()));
  EXPECT_NEAR(energy.back(), 0.047703, 1e-4);
}

TEST_P(Differences, KeepTheMeanWithinAMaskAndLeaveTheRestAlone) {
  for (const char* more :
       {"phase_field.field.c.mobility.formula=20*c*(1 - c)", "phase_field.field.c.noise.constant=1e-4", "seed=1"}) {
    JobCase job(GetParam(), kSpinodal,
                explicit_spinodal({"time.steps=3000", "grid.periodic=[false,true]",
                                   "phase_field.mask.formula=(x < 15) + (y < 9)", more}));
    const std::vector<double> start = job.field("c");
    const std::vector<double>& means = job.run().sink.series.at("mean_c");
    EXPECT_NEAR(means.back(), means.front(), by_precision(2e-8, 1e-14)) << more;
    EXPECT_GT(job.last("max_c"), 0.53);
    EXPECT_EQ(job.field("c").back(), start.back());
    EXPECT_NE(job.field("c").front(), start.front());
    EXPECT_THAT(job.sink.warnings, ::testing::IsEmpty());
  }
}

TEST_P(Differences, AMaskedRectangleIsAGridOfItsOwnWhateverLiesOutside) {
  const Changes shared = explicit_spinodal(
      {"phase_field.free_energy=c*log(c) + (1 - c)*log(1 - c) + 3*c*(1 - c)", "time.step=0.001",
       "phase_field.field.c.initial.formula=if(x < 18, 0.5 + 0.1*sin(x*y), 0)", "grid.periodic=[false,true]"});
  Changes masked = shared;
  masked.emplace_back("phase_field.mask.formula=18 - x");
  Changes cut = shared;
  cut.emplace_back("grid.cells=[12,21]");
  EXPECT_NEAR(JobCase(GetParam(), kSpinodal, masked).run().last("free_energy") /
                  JobCase(GetParam(), kSpinodal, cut).run().last("free_energy"),
              1, 1e-13);
}

TEST_P(Differences, FieldsThatNeedSeveralPassesAreSteppedAsIfAlone) {
  const auto field = [](int index) {
    return fmt::format(
        R"txt(field {{ name: "c{0}" conserved: true mobility {{ formula: "1 + c{0}^2" }} kappa {{ constant: 0.{0} }}
                                     initial {{ formula: "uniform()" }} }})txt",
        index);
  };
  const auto run = [](const std::string& fields) {
    return JobCase(GetParam(), by_differences("cells: [33, 9, 5] spacing: [1, 1, 1]", "step: 0.005 steps: 5", fields))
        .run()
        .field("c3");
  };
  EXPECT_EQ(run(field(1) + field(2) + field(3)), run(field(3)));
}

// Explicit Euler gives a mode that decays at a rate r the variance kT / (1 - r dt / 2).
TEST_P(ExactDifferences, NoiseObeysEquipartition) {
  for (const std::string kind : {"conserved: false", "conserved: true",
                                 R"(conserved: true boundary { on: ["x_low", "x_high"] value { constant: 0 } })"}) {
    JobCase job(GetParam(),
                by_differences("cells: [4, 1000] spacing: [1, 2] periodic: [false, true]", "step: 0.005 steps: 600",
                               R"(field { name: "u" linear_term: "2" noise { constant: 3 } initial { constant: 0 } )" +
                                   kind + "}"));
    const double share = job.run().last("free_energy") / (4000 * 3 / 2.0);
    const bool closed = kind == "conserved: true";  // whose longest waves have had no time to fill
    EXPECT_NEAR(share, closed ? 0.97 : 1, 0.05) << kind;
  }
}

TEST_P(Differences, TheLargestValidStepOfDiffusionIsTheTextbooks) {
  const std::string text =
      by_differences("cells: [9, 8, 7] spacing: [1, 1, 0.5]", "step: 1 steps: 500",
                     R"txt(field { name: "u" kappa { constant: 2 } initial { formula: "normal()" } })txt");
  EXPECT_THAT(failure_of([&] { JobCase(GetParam(), text); }),
              mentions("INVALID_INPUT", "time.step: 1 is unstable", "the largest valid step is 0.0416"));
  JobCase job(GetParam(), text, {fmt::format("time.step={}", 1.0 / 24)});
  EXPECT_LT(job.run().last("max_u"), 1);
}

TEST_P(Differences, TheLargestValidStepHoldsOnceThePhasesHaveParted) {
  const Changes changes = {kByDifferences, "phase_field.field.c.initial.formula=0.49 + 0.02*uniform()",
                           "grid.spacing=[2,2]"};
  const std::string step = largest_step_in(failure_of([&] { JobCase(GetParam(), kSpinodal, changes); }));
  EXPECT_THAT(failure_of([&] { spec::interpret(problem_from(kSpinodal, changes)).check_inputs({}); }),
              ::testing::EndsWith(step));
  const double in_the_wells = 2 / (5 * 2 * (1.6 + 2 * 2));
  EXPECT_THAT(std::stod(step), ::testing::AllOf(::testing::Gt(0.85 * in_the_wells), ::testing::Lt(in_the_wells)));
  Changes valid = changes;
  valid.insert(valid.end(), {"time.step=" + step, "time.end=150"});
  JobCase job(GetParam(), kSpinodal, valid);
  EXPECT_NEAR(job.run().last("max_c"), 0.7, 0.02);
  EXPECT_THAT(job.sink.warnings, ::testing::IsEmpty());
}

TEST_P(Differences, WarnOfAStepThatARunOutgrowsAndRefuseANegativeMobility) {
  const auto with = [](const std::string& mobility) {
    return by_differences("cells: [9] spacing: [1]", "step: 0.1 steps: 16",
                          R"(field { name: "u" kappa { constant: 1 } initial { formula: "x" } mobility { formula: ")" +
                              mobility + "\" } }");
  };
  EXPECT_THAT(JobCase(GetParam(), with("1 + 5*t")).run().sink.warnings,
              ::testing::Contains(mentions("by step 16", "too stiff", "is now 0.0555")));
  EXPECT_THAT(failure_of([&] { JobCase(GetParam(), with("1 - t")).run(); }),
              mentions("mobility: may not be negative", "-0.6"));
}

TEST_P(Differences, RefuseAKappaThatTurnsNegativeAndWarnOfChangesThatRoundingLoses) {
  const std::string text = by_differences("cells: [1000] length: [1]", "step: 4e-7 steps: 16", R"txt(
    field { name: "u" kappa { constant: 1 } initial { formula: "300 + cos(pi*x)" } })txt");
  EXPECT_THAT(failure_of([&] { JobCase(GetParam(), text, {"phase_field.field.u.kappa.formula=1 - 2e5*t*x"}).run(); }),
              mentions("kappa: may not be negative", "by step 16"));
  for (const char* kind :
       {"phase_field.field.u.conserved=false",
        R"txt(phase_field.field={name:"u" conserved:true linear_term:"1" initial{formula:"300 + cos(pi*x)"}})txt"})
    EXPECT_EQ(JobCase(GetParam(), text, {kind}).run().sink.warnings.size(), by_precision(1, 0)) << kind;
}

TEST(DifferencesOnTheCpu, HaveTheSameBitsOnAnyNumberOfThreads) {
  const int usual = omp_get_max_threads();
  std::vector<std::vector<double>> answers;
  for (const int threads : {1, 7}) {
    omp_set_num_threads(threads);
    answers.push_back(JobCase({}, kSpinodal,
                              explicit_spinodal({"grid.cells=[131,140]", "phase_field.free_energy=exp(c)*sin(3*c)/9",
                                                 "time.steps=4", "phase_field.field.c.noise.constant=1e-4"}))
                          .run()
                          .field("c"));
  }
  omp_set_num_threads(usual);
  EXPECT_EQ(answers[0], answers[1]);
}

#ifdef SIM_WITH_CUDA
TEST(StencilSource, CompilesForTheOldestCardWithTheMostLayers) {
  const spec::Spec spec = spec::interpret(
      problem_from(by_differences("cells: [90, 80, 70] spacing: [1, 1, 1]", "step: 1e-9 steps: 1", R"txt(
    mask { formula: "x < y" }
    field { name: "u" conserved: true linear_term: "k2^2" mobility { formula: "1 + u^2" } noise { formula: "x" }
            initial { constant: 0 } boundary { on: "z_low" value { formula: "t" } } })txt")));
  phase_field::Differences equations(std::get<phase_field::Problem>(spec.model));
  const stencil::CudaSource source(equations.plan, equations.plan.passes_for(equations.next).at(0),
                                   equations.plan.domain().within(0), Precision::kFloat64);
  const std::string failure = failure_of([&] { compile_cuda(source.text, 75); });
  if (failure.starts_with("NO_SUCH_DEVICE")) GTEST_SKIP() << failure;
  EXPECT_EQ(failure, "no error");
}
#endif

// Grids that are large enough for the GPU's largest tiles.
class LargeDifferences : public ::testing::TestWithParam<Precision> {
  void SetUp() override { need_gpu(); }
};

TEST_P(LargeDifferences, HaveTheCpusBitsOnTheGpu) {
  for (const std::vector<int>& cells : {std::vector{1301, 903}, {811, 701}, {151, 140, 131}, {130, 100, 70}}) {
    const Changes changes = {kByDifferences, spinodal_grid(cells), "time={step:0.001 steps:3}"};
    EXPECT_EQ(JobCase({DeviceKind::kGpu, GetParam()}, kSpinodal, changes).run().field("c"),
              JobCase({DeviceKind::kCpu, GetParam()}, kSpinodal, changes).run().field("c"));
  }
}

INSTANTIATE_TEST_SUITE_P(, Differences, all_targets(), ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, ExactDifferences, float64_targets(), ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, LargeDifferences, ::testing::Values(Precision::kFloat32, Precision::kFloat64));

}  // namespace
}  // namespace sim::testing
