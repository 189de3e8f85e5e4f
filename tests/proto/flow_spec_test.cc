#include <set>

#include "tests/support/failures.h"
#include "tests/support/job_case.h"

namespace sim::testing {
namespace {

constexpr const char* kCavity = R"(
  grid { cells: [128, 128] length: [1, 1] }
  time { step: 0.001 steps: 1 }
  incompressible_flow { viscosity: 0.01 boundary { on: "y_high" u { constant: 1 } } })";

// A change may start with "." for "incompressible_flow.".
spec::Spec cavity(std::string change) {
  if (change.starts_with('.')) change.insert(0, "incompressible_flow");
  return spec::interpret(problem_from(kCavity, {change}));
}

std::string cavity_refusal(const std::string& change) {
  return failure_of([&] { cavity(change).check_inputs({}); });
}

TEST(FlowSpec, RefusalsNameTheFieldAndTheCause) {
  for (const auto& [change, part] : std::vector<std::pair<std::string, std::string>>{
           {"grid={cells:[4,4,4] length:[1,1,1]}", "needs 2 axes"},
           {"grid.cells=[1,8]", "at least 2 x 2"},
           {"grid.periodic=[false,true]", "y_high is not a wall"},
           {"time.tolerance=1e-3", "only fixed steps"},
           {"incompressible_flow={}", "viscosity: must be given"},
           {".viscosity=-1", "viscosity: -1 is negative"},
           {".boundary=[{slip:true}]", "give sides"},
           {".boundary.y_high.outflow=true", "boundary.y_high: give only one of"},
           {".boundary.y_high.v.constant=-1", "let in 1 and let out 0, but the fluid is incompressible"},
           {".boundary.y_high.v.formula=t", "at t = 0.001"},
           {".boundary.y_high.u.formula=sqrt(0.0005-t)", "y_high.u at t = 0.001: NaN"},
           {".initial.u.formula=1/x", "incompressible_flow.initial.u: infinity"},
           {".force.v.formula=log(-1-t)", "incompressible_flow.force.v: NaN"},
           {".pressure_tolerance=2", "incompressible_flow.pressure_tolerance"}}) {
    EXPECT_THAT(cavity_refusal(change), mentions("INVALID_INPUT", part));
  }
}

TEST(FlowSpec, TheLargestStepIsThatOfRungeKuttasRegion) {
  // It reaches 2.5127 along the real axis, and the root of 3 along the imaginary one.
  EXPECT_THAT(cavity_refusal("time.step=0.002"), mentions("time.step: 0.002", "the largest valid step is 0.00191"));
  EXPECT_EQ(cavity_refusal("time.step=0.00191"), "no error");
  EXPECT_THAT(cavity_refusal("incompressible_flow={viscosity:0 initial{u{constant:100}}}"), mentions("is 0.000135"));
  EXPECT_THAT(cavity_refusal(".boundary.y_high.u.formula=1e5*t"), mentions("|u| = 100"));
}

TEST(FlowSpec, ASlightImbalanceIsOnlyWarnedOf) {
  JobCase job(
      {}, kCavity,
      {R"txt(incompressible_flow.boundary=[{on:"x_low" u{formula:"6*y*(1-y)"}}, {on:"x_high" u{constant:1}}])txt"});
  EXPECT_THAT(job.run().sink.warnings, ::testing::ElementsAre(mentions("let in 1.00003 and let out 1;")));
  EXPECT_NEAR(job.last("max_divergence"), 0.5 / (128 * 128), 1e-9);
}

TEST(FlowSpec, TheKeyFollowsWhatDecidesTheAnswer) {
  std::set<std::string> keys;
  for (const char* change :
       {"name=plain", "precision=FLOAT32", "time.steps=2", ".viscosity=0.02", ".initial.v.constant=1",
        ".force.v.constant=1", ".boundary.y_high.u.constant=2", ".pressure_method=MULTIGRID", ".boundary=[]",
        R"(.boundary=[{on:"y_high" slip:true}])", R"(.boundary=[{on:"y_high" outflow:true}])"}) {
    EXPECT_TRUE(keys.insert(cavity(change).key()).second) << change;
  }
  EXPECT_EQ(cavity(".boundary.y_high.v.constant=0").key(), cavity("name=other").key());
}

}  // namespace
}  // namespace sim::testing
