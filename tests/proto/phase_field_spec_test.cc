#include <set>

#include "tests/support/failures.h"
#include "tests/support/job_case.h"
#include "tests/support/spinodal.h"

namespace sim::testing {
namespace {

using ::testing::ElementsAre;

spec::Spec spinodal(const Changes& changes = {}) { return spec::interpret(problem_from(kSpinodal, changes)); }

std::string refusal_of(Changes changes) {
  for (std::string& change : changes) {
    if (change.starts_with("c.")) change.insert(0, "phase_field.field.");
  }
  return failure_of([&] { spinodal(changes).check_inputs({}); });
}

TEST(PhaseFieldSpec, SaysWhichDiscretizationCanDoWhat) {
  for (const char* change : {"phase_field.mask.formula=x < 9", "c.kappa.formula=1 + x"})
    EXPECT_THAT(refusal_of({change}), mentions("set phase_field.discretization to FINITE_DIFFERENCE"));
  for (const auto& [change, message] : std::vector<std::pair<std::string, std::string>>{
           {"time.step=0.1", "the largest valid step is"},
           {"time={step:0.001 end:1 tolerance:1e-3}", "finite differences take fixed steps"},
           {"phase_field.mask.formula=x < -1", "phase_field.mask: no cell is inside it"},
           {"phase_field.mask.formula=t", "this field is steady"},
           {"c.kappa.formula=c", "kappa: may depend only on x, y, z, t and parameters"},
           {"c.kappa.formula=x - 9", "kappa: may not be negative"}}) {
    EXPECT_THAT(refusal_of({"phase_field.discretization=FINITE_DIFFERENCE", "time.step=0.001", change}),
                mentions(message));
  }
  for (const char* term : {"sqrt(k2)", "k2^3", "abs(k2 - 1)", "k2 / (1 + k2)"}) {
    const std::string field =
        fmt::format(R"(phase_field.field={{name:"c" linear_term:"{}" initial{{constant:0}}}})", term);
    EXPECT_THAT(refusal_of({"phase_field.discretization=FINITE_DIFFERENCE", field}),
                mentions("need a polynomial in k2"))
        << term;
  }
}

TEST(PhaseFieldSpec, TheKeyOfFiniteDifferencesLeavesOutWhatTheyIgnore) {
  const std::string explicitly = "phase_field.discretization=FINITE_DIFFERENCE";
  EXPECT_EQ(spinodal({explicitly, "phase_field.scheme=ETDRK4", "phase_field.field.c.stabilization=1"}).key(),
            spinodal({explicitly}).key());
  EXPECT_NE(spinodal({explicitly}).key(), spinodal().key());
  EXPECT_NE(spinodal({explicitly, "phase_field.mask.formula=x < 9"}).key(), spinodal({explicitly}).key());
  EXPECT_EQ(spinodal({"phase_field.discretization=SPECTRAL"}).key(), spinodal().key());
}

TEST(PhaseFieldSpec, FillsInTheDefaults) {
  const spec::Spec spec = spinodal({"grid.cells=[4096,4096]"});
  const auto& model = std::get<phase_field::Problem>(spec.model);
  EXPECT_EQ(spec.precision, Precision::kFloat64);
  EXPECT_EQ(model.scheme, phase_field::Scheme::kSemiImplicit);
  EXPECT_FALSE(model.dealias_above.has_value());
  EXPECT_EQ(spec.result_shapes().at("c"), (Shape{4096, 4096}));
  EXPECT_NEAR(static_cast<double>(spec.memory_bytes()) / (8 << 24), 5, 0.01);
}

TEST(PhaseFieldSpec, RefusalsNameTheFieldAndTheCause) {
  const std::string walls = "grid.periodic=[false,true]";
  const std::string linear = "phase_field.field=[{name:'c' initial{constant:0} linear_term:'k2'}]";
  const std::string adaptive = "time={step:1 end:9 tolerance:1e-4}";
  const std::vector<std::pair<Changes, std::string>> cases = {
      {{"phase_field.field=[]"}, "phase_field: add a field"},
      {{"phase_field.field=[{name:'c'},{name:'c'}]"}, "two fields are called \"c\""},
      {{"c.name=rho"}, "\"rho\" is also a parameter"},
      {{"c.name=../c"}, "\"../c\" is not a name"},
      {{"c.name=t"}, "already has a meaning"},
      {{"c.name=" + std::string(65, 'c')}, "longer than the limit of 64"},
      {{"c.initial={}"}, "phase_field.field.c.initial: give a constant"},
      {{"c.initial.formula=c"}, "unknown name \"c\""},
      {{"phase_field.free_energy=c*eta"}, "phase_field.free_energy: column 3"},
      {{"c.source.formula=k2"}, "c.source.formula: column 1"},
      {{"c.source.constant=nan"}, "phase_field.field.c.source.constant: nan is not a finite number"},
      {{"c.mobility.constant=-1"}, "c.mobility: may not be negative, but is -1"},
      {{"c.mobility.formula=1 - rho"}, "c.mobility: may not be negative, but is -4"},
      {{"c.noise.constant=-1"}, "c.noise: may not be negative"},
      {{"c.stabilization=-1"}, "c.stabilization: -1 is negative"},
      {{"c.kappa.constant=-1e-9"}, "c.kappa: the problem is ill-posed"},
      {{"c.kappa.formula=1 + x"}, "c.kappa: the spectral method needs it uniform"},
      {{"c.kappa.formula=c"}, "c.kappa: the spectral method needs it uniform"},
      {{"c.linear_term=k2"}, "give kappa or linear_term, not both"},
      {{linear, "c.linear_term=k2 - 1e-3*k2^2"}, "c.linear_term: the problem is ill-posed"},
      {{linear, "c.linear_term=-sqrt(k2)"}, "ill-posed"},
      {{linear, "c.linear_term=-1", "c.conserved=true"}, "ill-posed"},
      {{linear, "c.linear_term=k2 + 1/k2"}, "inf where k2 = 0; it must be finite"},
      {{linear, "c.linear_term=sqrt(2 - k2)"}, "nan where k2 = 2"},
      {{linear, "c.linear_term=k2*x"}, "the names are pi, k2, rho"},
      {{linear, "c.linear_term=k2*uniform()"}, "may depend only on k2 and parameters"},
      {{"time.longest_step=1"}, "only adaptive steps have one"},
      {{adaptive, "time.longest_step=0"}, "time.longest_step: 0 is not positive"},
      {{linear, "parameters.k2=1"}, "rename the parameter k2"},
      {{linear, "c.linear_term=k2 - 10"}, "time.step: 0.1 is too long for SEMI_IMPLICIT"},
      {{"c.boundary={on:'x_low' value{constant:1}}"}, "x_low is not a wall"},
      {{walls, "c.boundary={on:'left' value{constant:1}}"}, "the sides are x_low, x_high, y_low, y_high"},
      {{walls, "c.boundary={on:'x_low' value{constant:1}}"}, "a value on both x_low and x_high"},
      {{walls, "c.boundary={on:'x_low'}"}, "give sides and a value or a flux"},
      {{walls, "c.boundary={on:['x_low','x_low'] flux{constant:0}}"}, "x_low has two conditions"},
      {{walls, "c.boundary={on:'x_low' flux{constant:1}}"}, "no other flux than 0"},
      {{walls, "c.boundary={on:['x_low','x_high'] value{formula:'t'}}"}, "may depend only on x, y, z and parameters"},
      {{walls, "c.boundary={on:['x_low','x_high'] value{formula:'y/x'}}"}, "boundary.x_low.value: NaN or infinity"},
      {{walls, "c.boundary={on:['x_low','x_high'] value{constant:1}}", "phase_field.free_energy=t*c"},
       "a steady potential"},
      {{"time.tolerance=1e-4"}, "adaptive steps need end"},
      {{adaptive, "time.tolerance=0"}, "time.tolerance: 0 is not positive"},
      {{adaptive, "c.noise.constant=1"}, "c.noise: random forcing needs fixed steps"},
      {{adaptive, "c.source.formula=normal()"}, "c.source: random forcing needs fixed steps"},
      {{adaptive, "output.series_times=10"}, "output.series_times: 10 is outside the run"},
      {{"output.series_log={}"}, "per_decade: must be given"},
      {{"output.snapshot_log={start:0 per_decade:1}"}, "snapshot_log.start: must be above 0"},
      {{"output.snapshot_log={start:1e-300 per_decade:2000000000}"}, "more than the limit of 100000"},
      {{"output={series_every:1 series_times:1}"}, "give only one of series_every"},
      {{"phase_field.field.d.conserved=true"}, "field has no entry \"d\"; its entries are c"},
  };
  for (const auto& [changes, cause] : cases) EXPECT_THAT(refusal_of(changes), mentions("INVALID_INPUT", cause));
}

TEST(PhaseFieldSpec, AcceptsWhatOnlyLooksWrong) {
  const std::string linear = "phase_field.field=[{name:'c' initial{constant:0} linear_term:'k2'}]";
  for (const Changes& changes : {Changes{linear, "c.linear_term=-1"},
                                 {linear, "c.linear_term=k2 + if(k2 > 0, 1/k2, 0)"},
                                 {linear, "c.linear_term=k2 - 10", "phase_field.scheme=ETDRK2"},
                                 {"parameters.k2=3", "c.kappa.formula=k2"},
                                 {"c.mobility.constant=0", "c.kappa.constant=0"},
                                 {"grid.periodic=[false,true]", "c.boundary={on:'x_low' flux{constant:0}}"},
                                 {"time={step:1e-9 end:1e9 tolerance:1e-4}", "c.noise.formula=0*rho"}}) {
    EXPECT_EQ(refusal_of(changes), "no error");
  }
}

TEST(PhaseFieldSpec, SpacesOutputByDecades) {
  const spec::Spec spec = spinodal({"time={step:0.001 end:0.1}", "output.series_log.per_decade=2"});
  EXPECT_THAT(spec.output.series_times, ElementsAre(0.001, 0.00316227766017, 0.01, 0.0316227766017, 0.1));
}

TEST(PhaseFieldSpec, TheKeyHasAllThatDecidesTheAnswer) {
  const std::string c = "phase_field.field.c.";
  const std::string walls = "grid.periodic=[false,true]";
  const std::vector<Changes> different = {
      {},
      {"precision=FLOAT32"},
      {"seed=1"},
      {"parameters.rho=4"},
      {"time.step=0.2"},
      {"time={step:0.1 end:4 tolerance:1}"},
      {"time={step:0.1 end:4 tolerance:2}"},
      {"phase_field.scheme=ETDRK2"},
      {"phase_field.dealiasing=ONE_HALF"},
      {c + "conserved=false"},
      {c + "mobility.constant=4"},
      {c + "kappa.constant=1"},
      {c + "source.constant=1"},
      {c + "stabilization=1"},
      {c + "initial.constant=0", c + "noise.constant=1"},
      {c + "initial.constant=0", c + "noise.constant=1", "seed=1"},
      {walls},
      {walls, c + "boundary={on:['x_low','x_high'] value{constant:0}}"},
      {walls, c + "boundary=[{on:'x_low' value{constant:0}}, {on:'x_high' value{constant:0}}]",
       c + "boundary.x_high.value.constant=1"}};
  std::set<std::string> keys;
  for (const Changes& changes : different) keys.insert(spinodal(changes).key());
  EXPECT_EQ(keys.size(), different.size());

  for (const Changes& same : {Changes{"output.series_every=2", "name=other"},
                              {"phase_field.scheme=SEMI_IMPLICIT", "phase_field.dealiasing=NONE", "precision=FLOAT64"},
                              {c + "mobility.formula=rho", c + "source.constant=0"}}) {
    EXPECT_EQ(spinodal(same).key(), spinodal().key()) << same.front();
  }
}

TEST(PhaseFieldSpec, OtherKindsRefuseAdaptiveSteps) {
  EXPECT_THAT(failure_of([] { spec::interpret(small_problem({"time.tolerance=1"})); }), mentions("only fixed steps"));
}

}  // namespace
}  // namespace sim::testing
