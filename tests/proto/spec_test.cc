#include "proto/spec/spec.h"

#include <set>

#include "tests/support/failures.h"
#include "tests/support/problems.h"

namespace sim::testing {
namespace {

std::string key_of(const Changes& changes) { return spec::interpret(small_problem(changes)).key(); }

TEST(Spec, FillsInTheDefaults) {
  const spec::Spec spec = spec::interpret(small_problem());
  const Grid& grid = std::get<advection::Problem>(spec.model).grid;
  EXPECT_EQ(spec.precision, Precision::kFloat32);
  EXPECT_EQ(grid.centre(0, 0), 0.0625);
  EXPECT_FALSE(grid.periodic[0] || grid.periodic[1]);
  EXPECT_EQ(spec.result_shapes().at("ink"), (Shape{8, 16}));
  EXPECT_EQ(spec.memory_bytes(), 4 * 4 * 128);
}

TEST(Spec, CountsPast32Bits) {
  EXPECT_EQ(spec::interpret(small_problem({"grid.cells=[100000,70000]", "precision=FLOAT64"})).memory_bytes(),
            224'000'000'000);
}

TEST(Spec, RefusalsNameTheFieldAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"grid.cells=[]", "grid.cells: expected one number an axis"},
      {"grid.cells=[4,9]", "grid.cells: advection needs at least 5 x 5"},
      {"grid.cells=[-8,8]", "grid.cells: -8 is not positive"},
      {"grid.cells=[2000000000,8]", "grid.cells: shape (8, 2000000000) is too large"},
      {"grid={cells:[8,8,8] length:[1,1,1]}", "advection needs 2 axes"},
      {"grid.spacing=[1,1]", "grid: give exactly one of length and spacing"},
      {"grid.length=[1,0]", "grid.length: 0 is not positive"},
      {"grid.length=[1,inf]", "grid.length: inf is not a finite number"},
      {"grid.periodic=true", "grid.periodic: expected 2 values"},
      {"time.step=nan", "time.step: nan is not a finite number"},
      {"time.step=0", "time.step: must be given and positive"},
      {"time={step:1}", "time: give steps or end"},
      {"time.steps=-1", "time.steps: -1 is negative"},
      {"time.end=1e12", "time.end: 1.6e+13 steps are more than the limit"},
      {"precision=7", "precision: 7 is not one of its values"},
      {"parameters.k=nan", "parameters.k: nan is not a finite number"},
      {"parameters.pi=3", "parameters: \"pi\" already has a meaning"},
      {"advection.u={}", "advection.u: give a constant, a formula or a file"},
      {"advection.u.formula=sin(t)", "advection.u.formula: this field is steady"},
      {"advection.ink.formula=x+q", "advection.ink.formula: column 3"},
      {"advection.v.file=v.npy", "advection.v.file: the server opens no files"},
      {"advection.v.array={type:FLOAT32 shape:[16,8] source:'v.npy'}",
       "advection.v (v.npy): shape is (16, 8), expected (8, 16); it looks transposed"},
      {"advection.v.array={shape:[8,16]}", "advection.v: the array's type must be"},
      {"output.snapshot_times=[0.1,5]", "output.snapshot_times: 5 is outside the run"},
      {"output={snapshot_times:0.1 snapshot_every:2}", "give only one of snapshot_every"},
      {"output.series_every=-2", "output.series_every: -2 is negative"},
      {"check.tolerance=-1", "check.tolerance: -1 is negative"},
      {"name=caf\xe9", "name: the text is not UTF-8"},
      {"name=" + std::string(201, 'a'), "name: 201 bytes are more than the limit"}};
  for (const auto& row : cases)
    EXPECT_THAT(failure_of([&] { key_of({row.first}); }), mentions("INVALID_INPUT", row.second));
  EXPECT_THAT(failure_of([] { key_of({"time.steps=1000000", "output.snapshot_every=1"}); }),
              mentions("use at least 10"));
  EXPECT_THAT(failure_of([] { spec::interpret({}); }), mentions("no kind"));
}

TEST(Key, IgnoresWhatCannotChangeTheAnswer) {
  const std::vector<Changes> same = {{"name=other"},
                                     {"device=GPU"},
                                     {"precision=FLOAT64"},
                                     {"check.tolerance=1"},
                                     {"output.snapshot_every=2"},
                                     {"seed=9"},
                                     {"parameters.unused=1"},
                                     {"time.end=0.625"},
                                     {"grid.origin=[0,-0.0]"},
                                     {"grid.length=[]", "grid.spacing=[0.125,0.125]"},
                                     {"advection.ink.formula=(x) * y"},
                                     {"parameters.speed=1", "advection.u.formula=speed"}};
  for (const Changes& changes : same) EXPECT_EQ(key_of(changes), key_of({})) << changes.front();
}

TEST(Key, ChangesWithAllThatCan) {
  const std::string noise = "advection.ink.formula=uniform()";
  const std::vector<Changes> others = {{},
                                       {"grid.cells=[8,16]"},
                                       {"grid.length=[2,2]"},
                                       {"grid.origin=[1,0]"},
                                       {"grid.periodic=[true,false]"},
                                       {"grid.periodic=[false,true]"},
                                       {"time.steps=11"},
                                       {"time.step=0.06"},
                                       {"time.end=0.62"},
                                       {"advection.u.constant=-1"},
                                       {"advection.u.formula=-x/2", "advection.v.constant=1"},
                                       {"advection.ink.formula=x+y"},
                                       {noise},
                                       {noise, "seed=1"},
                                       {"advection.ink.formula=normal()"},
                                       {"advection.ink.array={type:FLOAT32 shape:[8,16] digest:'a'}"},
                                       {"advection.ink.array={type:FLOAT32 shape:[8,16] digest:'b'}"}};
  std::set<std::string> keys;
  for (const Changes& changes : others) keys.insert(key_of(changes));
  EXPECT_EQ(keys.size(), others.size());
}

// Data folders hold keys, so a change here would silently leave jobs unchecked.
TEST(Key, IsStable) {
  EXPECT_EQ(key_of({"advection.ink.formula=sin(x)^2 + normal()"}), "v1:77b62649f9f7706922e7c7a5db60c24a");
}

}  // namespace
}  // namespace sim::testing
