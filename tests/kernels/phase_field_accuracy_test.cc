// The phase-field solver against exact solutions.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numbers>

#include "tests/support/devices.h"
#include "tests/support/job_case.h"
#include "tests/support/spinodal.h"

namespace sim::testing {
namespace {

using std::numbers::pi;

using fmt::format;

constexpr std::array kSchemes = {"SEMI_IMPLICIT", "ETDRK2", "ETDRK4"};

class PhaseFieldAccuracy : public OnTarget {
 protected:
  static JobCase load(const std::string& text, const Changes& changes = {}) { return {GetParam(), text, changes}; }

  // From the errors at `steps` and twice as many. In float32 only the first scheme's errors are above rounding.
  static void expect_orders(const std::string& text, const std::string& exact, int steps, const Changes& changes = {}) {
    for (std::size_t scheme = 0; scheme < by_precision<std::size_t>(1, 3); ++scheme) {
      const auto error = [&](int count) {
        Changes all = {format("phase_field.scheme={}", kSchemes.at(scheme)),
                       format("time={{step:{} end:1}}", 1.0 / count)};
        all.insert(all.end(), changes.begin(), changes.end());
        return load(text, all).run().error("u", exact);
      };
      const double order = 1 << scheme;
      EXPECT_NEAR(std::log2(error(steps) / error(2 * steps)), order, 0.06 * order) << kSchemes.at(scheme) << text;
    }
  }
};

TEST_P(PhaseFieldAccuracy, WavesDecayExactlyInEveryDimensionAndBasis) {
  const std::string heat =
      R"(time { step: 0.03 end: 0.1 } phase_field { scheme: ETDRK2 field { name: "u" kappa { constant: 0.5 } } })";
  const char* held = "phase_field.field.u.boundary=[{on:['y_low','y_high'] value{constant:0}}]";
  for (const auto& [grid, wave, k2, more] :
       {std::tuple{"cells:[13] length:[2] periodic:[true]", "sin(2*pi*x+1)", 4.0, "seed=1"},
        {"cells:[11,8] length:[1,2] origin:[-1,0]", "cos(pi*x)*cos(1.5*pi*y)", 3.25, "seed=1"},
        {"cells:[6,7,5] length:[2,1,1] periodic:[true,false,false]", "sin(pi*x)*sin(2*pi*y)*cos(pi*z)", 6.0, held}}) {
    auto run = load(heat, {format("grid={{{}}}", grid), format("phase_field.field.u.initial.formula={}", wave), more});
    EXPECT_LT(run.run().error("u", format("{} * {}", std::exp(-0.05 * k2 * pi * pi), wave)), by_precision(1e-5, 1e-14))
        << grid;
    const double energy_ratio = run.last("free_energy") / run.sink.series.at("free_energy").front();
    EXPECT_NEAR(std::log(energy_ratio), -0.1 * k2 * pi * pi, by_precision(1e-4, 1e-12)) << grid;
  }
}

// Each source makes this the solution, on a periodic box of side 2 pi and between walls pi apart.
constexpr const char* kSolution = "(2 + exp(-t)*cos(x)*cos(y))";
constexpr const char* kAtTheEnd = "2 + exp(-1)*cos(x)*cos(y)";

std::string manufactured(const std::string& energy, const std::string& field, const std::string& rate) {
  return format(R"txt(grid {{ cells: [9, 8] length: [{0}, {0}] periodic: [true, true] }}
      phase_field {{ free_energy: "{1}" field {{ name: "u" {2} initial {{ formula: "{3}" }} source {{ formula: "2 - {3} - ({4})" }} }} }})txt",
                2 * pi, energy, field, kSolution, rate);
}

TEST_P(PhaseFieldAccuracy, SchemesHaveTheirOrders) {
  const std::string text = manufactured("u^3/6", "kappa { constant: 1.5 }", format("3*(2 - {0}) - {0}^2/2", kSolution));
  expect_orders(text, kAtTheEnd, 32);
  expect_orders(text, kAtTheEnd, 64, {"phase_field.field.u.stabilization=1.5"});
}

TEST_P(PhaseFieldAccuracy, SchemesKeepTheirOrdersWithAVariableMobility) {
  const std::string conserved =
      manufactured("u^2/2", R"(conserved: true mobility { formula: "u/10" })",
                   format("(exp(-2*t)*((sin(x)*cos(y))^2 + (cos(x)*sin(y))^2) - 2*{0}*({0}-2)) / 10", kSolution));
  const std::string free = manufactured("u^2/2", R"(kappa { constant: 1 } mobility { formula: "u/10" })",
                                        format("-{0}*({0} + 2*({0}-2)) / 10", kSolution));
  for (const std::string& text : {conserved, free}) {
    expect_orders(text, kAtTheEnd, 64);
    expect_orders(text, kAtTheEnd, 64, {format("grid={{cells:[5,4] length:[{0},{0}]}}", pi)});
  }
}

TEST_P(PhaseFieldAccuracy, AdaptiveStepsFollowTheTolerance) {
  const std::string text = manufactured("u^3/6", "kappa { constant: 1.5 }", format("3*(2 - {0}) - {0}^2/2", kSolution));
  for (const char* scheme : kSchemes) {
    const auto run = [&](double tolerance) {
      auto done = load(text, {format("phase_field.scheme={}", scheme),
                              format("time={{step:10 end:1 longest_step:10 tolerance:{}}}", tolerance)});
      const double error = done.run().error("u", kAtTheEnd);
      EXPECT_LT(error, tolerance * static_cast<double>(done.progress.now.step)) << scheme;
      EXPECT_GT(done.metric("rejected_steps"), 0);
      EXPECT_EQ(done.progress.now.time, 1);
      return static_cast<double>(done.progress.now.step);
    };
    const double order = scheme == kSchemes.back() ? 3 : 2;
    EXPECT_NEAR(std::log(100) / std::log(run(3e-6) / run(3e-4)), order, 0.4) << scheme;
  }
}

TEST_P(PhaseFieldAccuracy, AdaptiveStepsAreNotFooledByAFastRegionElsewhere) {
  const std::string text = R"txt(grid { cells: [16] length: [16] } time { step: 0.01 end: 1 tolerance: 1e-4 }
      phase_field { free_energy: "u^2/2" field { name: "u" mobility { formula: "if(x < 8, 1000, 1)" } initial { formula: "x > 8" } } })txt";
  for (const char* scheme : kSchemes) {
    auto run = load(text, {format("phase_field.scheme={}", scheme)});
    const double error = run.run().error("u", "(x > 8) * exp(-1)") * std::exp(-1);  // in half of the cells
    EXPECT_LT(error / std::numbers::sqrt2, 1e-4 * static_cast<double>(run.progress.now.step)) << scheme;
  }
}

TEST_P(PhaseFieldAccuracy, AdaptiveStepsDoNotJumpOverForcing) {
  const std::string text = R"txt(grid { cells: [2] length: [1] } time { step: 0.01 end: 100 tolerance: 1e-5 }
      phase_field { scheme: ETDRK2 field { name: "u" source { formula: "exp(-(t-50)^2)" } initial { constant: 0 } } })txt";
  EXPECT_NEAR(load(text).run().last("mean_u"), std::sqrt(pi), 1e-3);
  auto quench = load(text, {"phase_field.field.u.source.formula=(t > 50)*(t < 60)", "time.longest_step=100",
                            "output.series_times=[52,58]"});
  EXPECT_THAT(quench.run().sink.series.at("mean_u"), ::testing::Pointwise(::testing::DoubleNear(1e-3), {0, 2, 8, 10}));
}

// The equation of kSpinodal in metres, seconds and joules, for a mobility as low as a solid's.
TEST_P(PhaseFieldAccuracy, TheUnitsDoNotMatter) {
  const std::string c = "phase_field.field.c.";
  for (const char* shape : {"1", "4*c*(1-c)"}) {
    const Changes plain = {"grid={cells:[256,128] spacing:[1,1]}", "time.steps=10",
                           format("{}mobility.formula=5*{}", c, shape), c + "noise.constant=1e-4"};
    const Changes si = {"grid={cells:[256,128] spacing:[1e-9,1e-9]}",
                        "time={step:1e7 steps:10}",
                        "parameters.rho=5e9",
                        c + "kappa.constant=2e-9",
                        format("{}mobility.formula=5e-35*{}", c, shape),
                        c + "noise.constant=1e-13"};
    EXPECT_LT(relative_error(load(kSpinodal, si).run().field("c"), load(kSpinodal, plain).run().field("c")),
              by_precision(1e-5, 1e-13))
        << shape;
  }
}

TEST_P(PhaseFieldAccuracy, CahnHilliardWavesGrowAtTheLinearRate) {
  for (const double waves : {3, 7, 12}) {
    const double k = 2 * pi * waves / 100;
    auto run = load(kSpinodal, {"grid={cells:[64] length:[100] periodic:[true]}", "time={step:0.02 end:1}",
                                "phase_field.scheme=ETDRK4",
                                format("phase_field.field.c.initial.formula=0.5 + 2e-4*cos({}*(x - 100/128))", k)});
    const double rate = std::log((run.run().last("max_c") - 0.5) / 2e-4);
    EXPECT_NEAR(rate, 5 * k * k * (0.8 - 2 * k * k), by_precision(2e-3, 1e-5)) << waves;
  }
}

TEST_P(PhaseFieldAccuracy, AFlatInterfaceHasItsEnergy) {
  auto run = load(kSpinodal, {"grid={cells:[80,3] length:[80,7]}", "time={step:0.2 end:400}",
                              "phase_field.field.c.initial.formula=if(x < 40, 0.3, 0.7)"});
  EXPECT_NEAR(run.run().last("free_energy") / 7, 0.047703, 1e-6);
}

TEST_P(PhaseFieldAccuracy, ADiscShrinksByItsCurvature) {
  const auto area_at = [](double time) {
    auto run = load(
        R"txt(grid { cells: [64, 64] length: [40, 40] } phase_field { free_energy: "(1 - phi^2)^2 / 4" scheme: ETDRK4
        field { name: "phi" kappa { constant: 1 } initial { formula: "tanh((30 - hypot(x, y)) / sqrt(2))" } } })txt",
        {format("time={{step:0.25 end:{}}}", time)});
    return 4 * 1600 * (run.run().last("mean_phi") + 1) / 2;  // the walls mirror a quarter
  };
  EXPECT_NEAR((area_at(10) - area_at(50)) / 40, 2 * pi, 0.005 * 2 * pi);
}

TEST_P(PhaseFieldAccuracy, TheBrusselatorGrowsFastestAtItsTuringWavelength) {
  const auto rate_at = [](double wavelength) {
    auto run = load(R"txt(time { step: 0.1 end: 30 } output { series_times: 20 } phase_field { scheme: ETDRK4
        field { name: "u" kappa { constant: 1 } source { formula: "2 - 4*u + u^2*v" } }
        field { name: "v" kappa { constant: 8 } source { formula: "3*u - u^2*v" } initial { constant: 1.5 } } })txt",
                    {format("grid={{cells:[8] length:[{}] periodic:[true]}}", wavelength),
                     format("phase_field.field.u.initial.formula=2 + {}*cos(2*pi*(x/{} - 1/16))",
                            by_precision(1e-3, 1e-6), wavelength)});
    const auto& series = run.run().sink.series;
    const auto range = [&](int row) { return series.at("max_u").at(row) - series.at("min_u").at(row); };
    return std::log(range(2) / range(1)) / 10;
  };
  EXPECT_NEAR(rate_at(7.4175), 0.057726, by_precision(5e-5, 2e-6));
  const double shift = by_precision(0.3, 0.005);
  EXPECT_GT(rate_at(7.4175), std::max(rate_at(7.4175 - shift), rate_at(7.4175 + shift)));
}

TEST_P(PhaseFieldAccuracy, FixedValuesGiveTheExactProfileAndEnergy) {
  const std::string text = R"txt(grid { cells: [16] length: [1] } time { step: 0.01 end: 0.1 }
      phase_field { scheme: ETDRK4 field { name: "u" linear_term: "k2" initial { formula: "3 - 2*x + sin(pi*x)" }
        boundary { on: "x_low" value { constant: 3 } } boundary { on: "x_high" value { constant: 1 } } } })txt";
  const double amplitude = std::exp(-0.1 * pi * pi);
  const std::string exact = format("3 - 2*x + {}*sin(pi*x)", amplitude);
  auto relaxing = load(text);
  EXPECT_LT(relaxing.run().error("u", exact), by_precision(1e-6, 1e-14));
  EXPECT_NEAR(relaxing.last("free_energy"), 2 + std::pow(amplitude * pi, 2) / 4, by_precision(1e-4, 1e-12));

  // The same diffusion for a conserved field, whose potential u is partly explicit and partly linear.
  auto diffusing = load(text, {"phase_field.field.u.conserved=true", "phase_field.free_energy=0.005*u^2",
                               "time.step=0.001", "phase_field.field.u.linear_term=0.99"});
  EXPECT_LT(diffusing.run().error("u", exact), by_precision(1e-6, 1e-12));
  const std::vector<double> u = diffusing.field("u");
  EXPECT_NEAR(diffusing.last("free_energy"), std::inner_product(u.begin(), u.end(), u.begin(), 0.0) / 32, 1e-6);
}

TEST_P(PhaseFieldAccuracy, FixedValuesThatVaryConvergeAtSecondOrder) {
  const auto error = [](int cells) {
    auto run = load(
        R"txt(time { step: 100 steps: 4 } phase_field { field { name: "u" kappa { constant: 1 } initial { constant: 0 }
        boundary { on: ["x_low", "x_high", "y_low", "y_high"] value { formula: "exp(x) * sin(y)" } } } })txt",
        {format("grid={{cells:[{0},{0}] length:[1,2]}}", cells)});
    return run.run().last("mean_u") - (std::numbers::e - 1) * (1 - std::cos(2)) / 2;
  };
  EXPECT_NEAR(std::log2(error(16) / error(32)), 2, 0.1);
}

TEST_P(PhaseFieldAccuracy, AVariableMobilityCarriesASteadyFluxBetweenFixedValues) {
  const auto error = [](int cells) {
    return load(R"txt(time { step: 0.05 end: 10 } phase_field { free_energy: "u^2/2" field { name: "u" conserved: true
        mobility { formula: "1 + x" } initial { formula: "1 - x" }
        boundary { on: "x_low" value { constant: 1 } } boundary { on: "x_high" value { constant: 0 } } } })txt",
                {format("grid={{cells:[{}] length:[1]}}", cells)})
        .run()
        .error("u", "1 - log(1 + x) / log(2)");
  };
  EXPECT_LT(error(32), 1e-4);
  EXPECT_NEAR(std::log2(error(16) / error(32)), 2, 0.15);
}

TEST_P(PhaseFieldAccuracy, DealiasingDropsAModeThatAnyOneAxisPutsPastTheLimit) {
  const std::string text =
      R"txt(grid { cells: [12, 12] length: [1, 1] periodic: [true, true] } time { step: 1 steps: 1 }
      phase_field { field { name: "u" initial { formula: "1 + cos(8*pi*x)" }
        source { formula: "cos(4*pi*x)*cos(4*pi*y) + cos(6*pi*x)*cos(6*pi*y) + sin(8*pi*y)" } } })txt";
  const std::string low = "1 + cos(4*pi*x)*cos(4*pi*y)";
  const std::string middle = low + " + cos(6*pi*x)*cos(6*pi*y)";
  for (const auto& [rule, kept] :
       {std::pair{"ONE_HALF", low}, {"TWO_THIRDS", middle}, {"NONE", middle + " + cos(8*pi*x) + sin(8*pi*y)"}}) {
    EXPECT_LT(load(text, {format("phase_field.dealiasing={}", rule)}).run().error("u", kept), by_precision(3e-6, 1e-14))
        << rule;
  }
}

INSTANTIATE_TEST_SUITE_P(, PhaseFieldAccuracy, all_targets(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sim::testing
