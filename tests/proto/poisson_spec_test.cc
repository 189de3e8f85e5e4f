#include <set>

#include "tests/support/failures.h"
#include "tests/support/poisson_case.h"

namespace sim::testing {
namespace {

spec::Spec box(const Changes& changes = {}) {
  return spec::interpret(problem_from(poisson_box({16, 8}, "vf"), changes));
}

TEST(PoissonSpec, FillsInTheDefaults) {
  const spec::Spec spec = box({"grid.cells=[8192,8192]"});
  EXPECT_EQ(spec.precision, Precision::kFloat64);
  EXPECT_EQ(std::get<poisson::Problem>(spec.model).settings.goal.tolerance, 1e-8);
  EXPECT_EQ(spec.output.series_every, 1);
  EXPECT_NEAR(static_cast<double>(spec.memory_bytes()) / (8 << 26), 4, 0.01);
}

TEST(PoissonSpec, ChoosesTheFastestMethodAndNamesIt) {
  const auto choice = [](const std::vector<int>& cells, const char* sides, const char* change = "seed=0") {
    const v1::Problem problem = problem_from(poisson_box(cells, sides), {"poisson.method=METHOD_UNSPECIFIED", change});
    return spec::with_choices(problem, spec::interpret(problem)).poisson().method();
  };
  EXPECT_EQ(choice({600, 400}, "vvf"), v1::Poisson::TRANSFORM);
  EXPECT_EQ(choice({64, 64, 64}, "vf"), v1::Poisson::TRANSFORM);
  EXPECT_EQ(choice({600, 400}, "vf"), v1::Poisson::MULTIGRID);
  EXPECT_EQ(choice({8191, 8191}, "p"), v1::Poisson::MULTIGRID);
  EXPECT_EQ(choice({600, 400}, "v", kInclusion), v1::Poisson::MULTIGRID);
  EXPECT_EQ(choice({600, 400}, "v", "poisson.cycle=V"), v1::Poisson::MULTIGRID);
}

TEST(PoissonSpec, RefusalsNameTheFieldAndTheCause) {
  const std::string velocity = "poisson={divergence_of{u{constant:1}}}";
  for (const auto& [changes, part] : std::vector<std::pair<Changes, std::string>>{
           {{"grid={cells:9 length:1}"}, "for a line, use [9, 1]"},
           {{"grid.cells=[65536,32768]"}, "grid.cells: 2147483648 cells are more than the limit"},
           {{"grid.spacing=[1e-200,1]"}, "choose other units"},
           {{"time={step:1 steps:1}"}, "time: a poisson problem is steady"},
           {{"output.snapshot_times=1"}, "output: a steady problem has no times"},
           {{"poisson.source.formula=t"}, "cannot depend on t"},
           {{"poisson.source.formula=1/(x-x)"}, "poisson.source: infinity at index (0, 0)"},
           {{"poisson.coefficient.constant=0"}, "nothing conducts"},
           {{"poisson.coefficient.constant=1e300"}, "poisson.coefficient: the largest value"},
           {{"poisson.coefficient.formula=x - 1"}, "poisson.coefficient: no value may be negative"},
           {{"poisson.absorption.constant=-1"}, "poisson.absorption: no value may be negative"},
           {{"poisson.coefficient.formula=1+x", "poisson.method=TRANSFORM"}, "TRANSFORM needs it constant"},
           {{"grid={cells:[4,4,4] length:[1,1,1]}", "poisson.method=INTERPOLATED_STENCIL"}, "is for 2D grids"},
           {{"poisson.tile=12"}, "poisson.tile: must be 8, 16 or 32"},
           {{"poisson.tolerance=0"}, "poisson.tolerance: must be above 0"},
           {{"poisson.max_iterations=0"}, "poisson.max_iterations"},
           {{"poisson.boundary.x_low.value.formula=log(x)"}, "poisson.boundary.x_low.value: infinity"},
           {{R"(poisson.boundary=[{on:"z_low" flux{constant:1}}])"}, "is not a side"},
           {{"poisson.source.map.3=1"}, "poisson.source.map: only the labels of a file"},
           {{velocity, "poisson.source.constant=1"}, "only one of source and divergence_of"},
           {{velocity, "poisson.divergence_of.w.constant=1"}, "no z axis"},
           {{velocity, "poisson.absorption.constant=1"}, "must be 0 with divergence_of"}}) {
    EXPECT_THAT(failure_of([&] { box(changes).check_inputs({}); }), mentions("INVALID_INPUT", part));
  }
}

TEST(PoissonSpec, ASourceThatFloat64CannotSquareIsRefused) {
  for (const char* source : {"poisson.source.constant=1e200", "poisson.source.constant=1e-200"})
    EXPECT_THAT(failure_of([&] { JobCase({}, poisson_box({4, 4}, "v"), {source}); }), mentions("choose other units"));
}

TEST(PoissonSpec, TheKeyFollowsWhatDecidesTheAnswer) {
  std::set<std::string> keys;
  for (const std::string change :
       {"name=plain", "seed=1", "precision=FLOAT32", "poisson.coefficient.constant=2", "poisson.absorption.constant=2",
        "poisson.tolerance=1e-3", "poisson.method=TRANSFORM", "poisson.cycle=V",
        "poisson.boundary.x_low.value.constant=1", "poisson.boundary.x_low.flux.constant=1",
        R"(poisson.boundary=[{on:"y_low" value{constant:0}}])", "poisson={divergence_of{}}"}) {
    EXPECT_TRUE(keys.insert(box({change}).key()).second) << change;
  }
  for (const char* change :
       {"poisson.method=METHOD_UNSPECIFIED", "poisson.coefficient.constant=1", "poisson.max_iterations=50"})
    EXPECT_EQ(box({change}).key(), box().key()) << change;
}

}  // namespace
}  // namespace sim::testing
