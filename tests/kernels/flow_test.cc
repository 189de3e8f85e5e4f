// Incompressible flow against exact solutions.

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "tests/support/devices.h"
#include "tests/support/failures.h"
#include "tests/support/job_case.h"

namespace sim::testing {
namespace {

using ::testing::Contains;
using ::testing::IsEmpty;

constexpr const char* kTaylorGreen = R"txt(
  grid { cells: [32, 24] length: [6.283185307179586, 6.283185307179586] periodic: [true, true] }
  time { step: 0.01 end: 0.5 }
  incompressible_flow {
    viscosity: 0.1
    initial { u { formula: "sin(x)*cos(y)" } v { formula: "-cos(x)*sin(y)" } }
  })txt";

constexpr const char* kChannel = R"txt(
  grid { cells: [24, 16] length: [3, 1] }
  time { step: 0.004 end: 3 }
  incompressible_flow {
    viscosity: 0.4
    boundary { on: "x_low" u { formula: "4*y*(1-y)" } }
    boundary { on: "x_high" outflow: true }
  })txt";

constexpr const char* kCavity = R"txt(
  grid { cells: [33, 26] length: [1, 1] }
  time { step: 0.005 steps: 20 }
  incompressible_flow { viscosity: 0.01 boundary { on: "y_high" u { constant: 1 } } })txt";

// Changes may start with "." for "incompressible_flow.".
JobCase load(Target target, const std::string& text, Changes changes) {
  for (std::string& change : changes) {
    if (change.starts_with('.')) change.insert(0, "incompressible_flow");
  }
  return {target, text, changes};
}

class Flow : public OnTarget {
 protected:
  static JobCase run(const std::string& text, const Changes& changes = {}) {
    JobCase job = load(GetParam(), text, changes);
    EXPECT_EQ(job.run().failure(), "no error");
    return job;
  }
};

class FlowOrder : public Flow {};

std::string cells(int x, int y) { return fmt::format("grid.cells=[{},{}]", x, y); }

TEST_P(Flow, TaylorGreenVorticesDecayAtTheirRate) {
  const JobCase job = run(kTaylorGreen, {cells(64, 64), "time.end=2"});
  EXPECT_NEAR(job.sink.series.at("kinetic_energy").front(), std::numbers::pi * std::numbers::pi, 1e-5);
  EXPECT_NEAR(std::log(job.last("kinetic_energy") / job.sink.series.at("kinetic_energy").front()) / 2, -0.4, 4e-4);
  EXPECT_LT(job.error("u", "sin(x)*cos(y)*exp(-0.4)"), 1e-3);
  EXPECT_LT(job.error("pressure", "(cos(2*x) + cos(2*y))/4*exp(-0.8)"), 3e-3);
  EXPECT_LT(job.last("max_divergence"), by_precision(3e-6, 1e-13));
  EXPECT_THAT(job.sink.warnings, IsEmpty());
}

// A vortex that drifts is still exact, and takes it through any side.
TEST_P(FlowOrder, IsTwoInSpaceWithPeriodicMovingAndSlipperySides) {
  const std::string decay = "*exp(-0.2*t)";
  const std::string u = "0.5+sin(x-0.5*t)*cos(y)" + decay;
  const std::string v = "-cos(x-0.5*t)*sin(y)" + decay;
  const std::string moving = fmt::format(R"(u{{formula:"{}"}} v{{formula:"{}"}})", u, v);
  for (const Changes& sides : std::vector<Changes>{
           {},
           {"grid.periodic=[true,false]", R"(.boundary=[{on:["y_low","y_high"] slip:true}])"},
           {"grid.periodic=[true,false]", "grid.origin=[0,1]", R"(.boundary=[{on:["y_low","y_high"] )" + moving + "}]"},
           {"grid.periodic=[]", "grid.origin=[2,1]",
            R"(.boundary=[{on:["x_low","x_high","y_low","y_high"] )" + moving + "}]"}}) {
    const auto errors = [&](int n) {
      Changes changes = {cells(n, n * 3 / 4), ".initial.u.formula=" + u, "time.step=0.005"};
      changes.insert(changes.end(), sides.begin(), sides.end());
      const JobCase job = run(kTaylorGreen, changes);
      return std::pair{job.error("u", "0.5+sin(x-0.25)*cos(y)*exp(-0.1)"),
                       job.error("v", "-cos(x-0.25)*sin(y)*exp(-0.1)")};
    };
    const auto coarse = errors(64);
    const auto fine = errors(128);
    EXPECT_NEAR(std::log2(coarse.first / fine.first), 2, 0.15) << sides.size();
    EXPECT_NEAR(std::log2(coarse.second / fine.second), 2, 0.15) << sides.size();
  }
}

TEST_P(FlowOrder, IsTwoInTimeForVelocityAndPressure) {
  const auto with_step = [](double step) {
    return run(kCavity, {cells(16, 16), fmt::format("time={{step:{} end:0.5}}", step), ".force.v.formula=x*sin(5*t)",
                         ".boundary.y_high.u.formula=sin(pi*x)^2*sin(3*t)^2"});
  };
  const JobCase exact = with_step(0.000625);
  for (const char* name : {"u", "pressure"}) {
    const auto error = [&](double step) { return relative_error(with_step(step).field(name), exact.field(name)); };
    EXPECT_NEAR(std::log2(error(0.01) / error(0.005)), 2, 0.2) << name;
  }
}

TEST_P(FlowOrder, IsTwoForPoiseuilleFlowDrivenByAForce) {
  const auto error = [](int n) {
    return run(kChannel, {cells(3, n), "grid.periodic=[true,false]", ".boundary=[]", ".force.u.constant=3.2",
                          "time={step:0.001 end:5}"})
        .error("u", "4*y*(1-y)");
  };
  EXPECT_NEAR(error(16), 1.0 / 256, 2e-5);  // the walls' ghosts add dy^2
  EXPECT_NEAR(error(32), 1.0 / 1024, 2e-6);
}

TEST_P(Flow, PoiseuilleFlowLeavesThroughAnySide) {
  struct Way {
    const char* in;
    const char* out;
    const char* component;
    const char* profile;
    const char* pressure;
  };
  for (const Way& way :
       {Way{"x_low", "x_high", "u", "4*y*(1-y)", "3.2*(3-x)"}, Way{"x_high", "x_low", "u", "-4*y*(1-y)", "3.2*x"},
        Way{"y_low", "y_high", "v", "4*x*(1-x)", "3.2*(3-y)"}, Way{"y_high", "y_low", "v", "-4*x*(1-x)", "3.2*y"}}) {
    const JobCase job =
        run(kChannel, {way.in[0] == 'x' ? cells(24, 16) : "grid={cells:[16,24] length:[1,3]}",
                       fmt::format(R"(.boundary=[{{on:"{}" {}{{formula:"{}"}}}}, {{on:"{}" outflow:true}}])", way.in,
                                   way.component, way.profile, way.out)});
    EXPECT_LT(job.error(way.component, way.profile), 4e-3) << way.out;
    EXPECT_LT(job.error("pressure", way.pressure), 0.01) << way.out;
    EXPECT_THAT(job.sink.warnings, IsEmpty());
  }
}

TEST_P(Flow, PoiseuilleFlowAlsoComesInThroughAnOpenSide) {
  const JobCase job = run(kChannel, {R"(.boundary=[{on:["x_low","x_high"] outflow:true}])", ".force.u.constant=3.2"});
  EXPECT_LT(job.error("u", "4*y*(1-y)"), 4e-3);
  EXPECT_LT(job.error("pressure", "0"), 1e-4);
}

TEST_P(Flow, AForceThatPressureCanBalanceMovesNothing) {
  const JobCase job = run(kCavity, {".boundary=[]", ".force.v.constant=-9.81"});
  EXPECT_LT(job.last("max_speed"), by_precision(1e-7, 1e-14));
  EXPECT_LT(job.error("pressure", "9.81*(0.5-y)"), by_precision(1e-5, 1e-12));
}

TEST_P(Flow, WithoutViscosityEnergyIsKept) {
  const JobCase job = run(kTaylorGreen, {".viscosity=0", "time={step:0.001 steps:200}", ".initial.u.formula=normal()"});
  EXPECT_NEAR(job.last("kinetic_energy") / job.sink.series.at("kinetic_energy").front(), 1, 1e-5);
}

TEST_P(Flow, EveryPressureMethodGivesTheSameFlow) {
  for (const char* text : {kCavity, kChannel, kTaylorGreen}) {
    const JobCase direct = run(text, {"time.steps=10", ".pressure_method=TRANSFORM"});
    for (const std::string method : {"MULTIGRID", "ADDITIVE_CORRECTION", "INTERPOLATED_STENCIL"}) {
      const JobCase job = run(text, {"time.steps=10", ".pressure_method=" + method});
      EXPECT_LT(relative_error(job.field("v"), direct.field("v")), by_precision(1e-4, 1e-6)) << method;
      EXPECT_LT(relative_error(job.field("pressure"), direct.field("pressure")), by_precision(1e-3, 1e-6)) << method;
      EXPECT_GT(job.metric("pressure_iterations"), 10);
    }
  }
}

TEST_P(Flow, APressureThatDoesNotConvergeEndsTheRunByName) {
  JobCase job = load(GetParam(), kCavity, {".pressure_method=ADDITIVE_CORRECTION", ".pressure_max_iterations=2"});
  EXPECT_THAT(job.run().failure(), mentions("ITERATION_LIMIT", "the pressure of step 0"));
}

TEST_P(Flow, TheLargestValidStepIsStable) {
  const std::string plug = ".boundary.x_low.u.constant=1";
  for (const auto& [text, changes] : std::vector<std::pair<const char*, Changes>>{
           {kCavity, {".viscosity=0.1"}},
           {kCavity, {".viscosity=0.002"}},
           {kCavity, {".viscosity=0.001", cells(12, 64)}},
           {kChannel, {plug, ".viscosity=0.02"}},
           {kChannel, {plug, ".viscosity=0.01"}},
           {kChannel, {".boundary.x_low.u.formula=abs(y-0.5) < 0.15", ".viscosity=0.001"}},  // eddies leave
           {kChannel, {plug, ".viscosity=0.003", cells(96, 16)}},
           {kTaylorGreen, {".viscosity=0.001", ".initial.u.formula=2+0.01*normal()", ".initial.v.constant=1"}}}) {
    Changes all = changes;
    all.insert(all.begin(), {"time={step:10 steps:600}", ".initial.v.formula=0.001*normal()"});  // to break symmetry
    const std::string refusal = failure_of([&] { load(GetParam(), text, all); });
    ASSERT_THAT(refusal, mentions("INVALID_INPUT", "the largest valid step is"));
    all.push_back("time.step=" + refusal.substr(refusal.rfind(' ')));
    EXPECT_LT(run(text, all).last("max_speed"), text == kTaylorGreen ? 2.3 : 1.5) << refusal;
  }
}

TEST_P(Flow, AFlowThatOutrunsItsStepIsWarnedOfAndThenStopped) {
  for (const std::string method : {"TRANSFORM", "MULTIGRID"}) {
    JobCase job =
        load(GetParam(), kTaylorGreen, {".force.u.constant=3", "time.end=1000", ".pressure_method=" + method});
    const std::string thrown = failure_of([&] { job.run(); });
    EXPECT_THAT(thrown + job.failure(), mentions("BLOW_UP", "shorten time.step")) << method;
    EXPECT_THAT(job.sink.warnings, Contains(mentions("may be unstable", "largest valid step")));
  }
}

TEST_P(Flow, AVeryShortLastStepLeavesThePressureRight) {
  const std::vector<double> whole = run(kCavity, {"time.end=0.1"}).field("pressure");
  EXPECT_LT(relative_error(run(kCavity, {"time.end=0.10000001"}).field("pressure"), whole), 1e-5);
}

TEST_P(Flow, SplittingARunChangesNoBit) {
  for (const char* method : {".pressure_method=TRANSFORM", ".pressure_method=MULTIGRID"}) {
    const JobCase split = run(kChannel, {method, "time.end=0.051", "output={snapshot_every:3 series_every:2}"});
    const JobCase whole = run(kChannel, {method, "time.end=0.051"});
    for (const char* name : {"u", "v", "pressure"}) EXPECT_EQ(split.field(name), whole.field(name));
  }
}

INSTANTIATE_TEST_SUITE_P(, Flow, all_targets(), ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, FlowOrder, float64_targets(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sim::testing
