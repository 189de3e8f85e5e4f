// What a phase-field run keeps, and how it fails.

#include <fmt/format.h>
#include <omp.h>

#include <random>

#include "tests/support/devices.h"
#include "tests/support/failures.h"
#include "tests/support/job_case.h"
#include "tests/support/spinodal.h"

namespace sim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr const char* kVariableMobility = "phase_field.field.c.mobility.formula=20*c*(1-c)";

class PhaseFieldRun : public OnTarget {
 protected:
  static JobCase spinodal(const Changes& changes) { return {GetParam(), kSpinodal, changes}; }
};

TEST_P(PhaseFieldRun, KeepsTheMeanToRoundingAndLowersTheEnergy) {
  for (const Changes& changes :
       {Changes{"time.steps=20000", "output.series_every=500"},
        {"grid.periodic=[false,true]", "phase_field.scheme=ETDRK4", "time.steps=500", "output.series_every=20"},
        {kVariableMobility, "time={step:0.4 steps:500}", "output.series_every=1"},
        {"phase_field.field.c.stabilization=0.8", "time={step:1e4 steps:300}", "output.series_every=1"}}) {
    auto run = spinodal(changes);
    const std::vector<double>& mean = run.run().sink.series.at("mean_c");
    EXPECT_THAT(mean, ::testing::Each(::testing::DoubleNear(mean.front(), by_precision(1e-7, 2e-15))))
        << changes.front();
    EXPECT_THAT(run.sink.warnings, IsEmpty()) << changes.front();
    EXPECT_GT(run.last("max_c") - run.last("min_c"), 0.38) << changes.front();
  }
}

TEST_P(PhaseFieldRun, HowARunIsSplitChangesNoBit) {
  std::mt19937 random(1);
  for (const Changes& changes :
       {Changes{"time.end=4.03", "phase_field.field.c.noise.formula=1e-5*t", "phase_field.scheme=ETDRK4"},
        {kVariableMobility, "grid.periodic=[false,false]", "phase_field.field.c.source.formula=sin(t+x)/99"},
        {"time={step:0.1 end:20 tolerance:1e-4}", "phase_field.scheme=ETDRK2"},
        {"time={step:0.1 end:5 tolerance:1e-4}", kVariableMobility}}) {
    const auto whole = spinodal(changes);
    whole.solver->advance({});
    const auto split = spinodal(changes);
    while (!split.solver->finished()) {
      const Instant now = split.solver->now();
      split.solver->advance({now.step + 1 + static_cast<int>(random() % 12),
                             now.time + std::uniform_real_distribution(0.01, 1.5)(random)});
      if (random() % 2 == 0) std::ignore = split.solver->observe();
    }
    EXPECT_EQ(split.field("c"), whole.field("c")) << changes.front();
  }
}

TEST_P(PhaseFieldRun, NeitherThreadsNorTheOrderOfAxesChangeTheAnswer) {
  const auto answer = [](const char* cells, const char* first_axis, int threads) {
    const int before = omp_get_max_threads();
    omp_set_num_threads(threads);
    auto run = spinodal(
        {fmt::format("grid={{cells:{} spacing:[1,1,1] periodic:[1,1,1]}}", cells), "time.steps=5", kVariableMobility,
         fmt::format("phase_field.field.c.initial.formula=0.5 + sin({}/3 + z^2)*cos(x*y)/9", first_axis),
         "phase_field.field.c.source.formula=log(c)*exp(-t*z)/9", "phase_field.scheme=ETDRK2"});
    run.run();
    omp_set_num_threads(before);
    return std::pair(run.field("c"), run.last("free_energy"));
  };
  // On the CPU, long rows are fused with their transforms, and one thread takes whole slabs.
  const auto fused = answer("[67,7,9]", "x", 1);
  EXPECT_EQ(answer("[67,7,9]", "x", 3), fused);
  EXPECT_NEAR(answer("[7,67,9]", "y", 2).second / fused.second, 1, by_precision(1e-6, 1e-13));
}

TEST_P(PhaseFieldRun, AdaptiveStepsLandOnTheTimesAskedFor) {
  const Changes adaptive = {"time={step:0.1 end:20 tolerance:1e-5}", "phase_field.scheme=ETDRK4",
                            "output.series_log={start:0.01 per_decade:1}"};
  auto run = spinodal(adaptive);
  EXPECT_THAT(run.run().sink.series.at("time"), ElementsAre(0, 0.01, 0.1, 1, 10, 20));
  auto fixed = spinodal({"time={step:0.001 end:1}", "phase_field.scheme=ETDRK4"});
  EXPECT_NEAR(run.sink.series.at("max_c").at(3), fixed.run().last("max_c"), 1e-5);
}

TEST_P(PhaseFieldRun, ACrystalOutlastsTheRoundingInItsRedundantModes) {
  JobCase run(GetParam(), R"txt(
      grid { cells: [37, 32] spacing: [0.785398, 0.785398] periodic: [true, true] } time { step: 0.5 end: 2000 }
      phase_field { free_energy: "psi^4 / 4" field { name: "psi" conserved: true linear_term: "-0.25 + (1-k2)^2"
                                                     initial { formula: "-0.25 + 0.05*normal()" } } })txt");
  EXPECT_THAT(run.run().sink.warnings, IsEmpty());
  EXPECT_NEAR(run.last("max_psi"), 0.6, 0.1);
  EXPECT_GT(run.last("free_energy"), 0);
}

TEST_P(PhaseFieldRun, WarnsWhenTheEnergyRisesAndFailsAtABlowUp) {
  auto run = spinodal({"time={step:50 steps:1000}", "output.series_every=1"});
  EXPECT_THAT(failure_of([&] { run.run(); }),
              mentions("BLOW_UP", "is not finite", "by step", "time", "shorten time.step"));
  EXPECT_THAT(run.sink.warnings, ElementsAre(mentions("the free energy rose by", "stabilization")));
  EXPECT_EQ(std::ssize(run.sink.series_steps), run.solver->now().step);
}

TEST_P(PhaseFieldRun, SeesAnUnstableStepWithoutAnyOutput) {
  JobCase run(GetParam(), R"txt(grid { cells: [4] length: [1] } time { step: 1.1 steps: 1000 }
      phase_field { free_energy: "(1 - u^2)^2 / 4" field { name: "u" initial { constant: 0.999 } } })txt");
  EXPECT_THAT(run.run().sink.warnings, ElementsAre(mentions("to step 4,")));
}

TEST_P(PhaseFieldRun, DoesNotWarnOfRoundingInEquilibrium) {
  for (const char* start : {"0.3", "0.7 + 1e-7*normal()", "0.35"}) {
    auto run = spinodal({fmt::format("phase_field.field.c.initial.formula={}", start), "output.series_every=1",
                         "grid.cells=[31,17]", "time.steps=200"});
    EXPECT_THAT(run.run().sink.warnings, IsEmpty()) << start;
  }
}

TEST_P(PhaseFieldRun, DoesNotWarnOfErrorsWithinTheTolerance) {
  for (const char* scheme : {"SEMI_IMPLICIT", "ETDRK2", "ETDRK4"}) {
    JobCase run(
        GetParam(),
        R"txt(grid { cells: [64] length: [32] } time { step: 0.01 end: 300 tolerance: 1e-4 } output { series_every: 1 }
        phase_field { free_energy: "(1 - u^2)^2 / 4" field { name: "u" kappa { constant: 1 } initial { formula: "tanh((x - 16) / sqrt(2))" } } })txt",
        {fmt::format("phase_field.scheme={}", scheme)});
    EXPECT_THAT(run.run().sink.warnings, IsEmpty()) << scheme;
  }
}

TEST_P(PhaseFieldRun, WarnsWhereSplittingHoldsTheFieldBack) {
  const std::string cusp = "phase_field.field.c.initial.formula=max(0, sin(x/4))";
  for (const Changes& changes : {Changes{kVariableMobility, "time={step:50 steps:4}"},
                                 {"phase_field.free_energy=abs(c)^1.5", cusp,
                                  "phase_field.field.c.mobility.formula=1+1e-9*x", "time={step:0.01 steps:1}"}}) {
    EXPECT_THAT(spinodal(changes).run().sink.warnings, ElementsAre(mentions("operator splitting", "true speed")))
        << changes.front();
  }
}

TEST_P(PhaseFieldRun, WarnsOfAForgottenKappa) {
  const Changes changes = {"phase_field.field.c.kappa.constant=0", "time={step:0.001 steps:1}"};
  EXPECT_THAT(spinodal(changes).run().sink.warnings, ElementsAre(mentions("c diffuses backwards", "kappa")));
  EXPECT_THAT(spinodal({changes[0], changes[1], "phase_field.free_energy=c^4"}).run().sink.warnings, IsEmpty());
}

TEST_P(PhaseFieldRun, RefusesWhatItsPrecisionCannotHold) {
  EXPECT_THAT(failure_of([] { spinodal({"time={step:1 end:1 tolerance:1e-25}"}); }),
              mentions("INVALID_INPUT", "rounds c"));
  EXPECT_THAT(failure_of([] { spinodal({"phase_field.field.c.mobility.constant=1e-40"}); }),
              mentions(by_precision("1e-40, which is outside the range of FLOAT32", "no error")));
}

TEST_P(PhaseFieldRun, AdaptiveStepsGiveUpWhereTheSolutionEnds) {
  JobCase run(GetParam(), R"txt(grid { cells: [4] length: [1] } time { step: 0.1 end: 2 tolerance: 1e-3 }
      phase_field { field { name: "u" source { formula: "sqrt(1 - t)" } initial { constant: 0 } } })txt");
  EXPECT_THAT(failure_of([&] { run.run(); }), mentions("BLOW_UP: u cannot be stepped", "time 1,"));
  JobCase runaway(GetParam(), R"txt(grid { cells: [4] length: [1] } time { step: 0.1 end: 2 tolerance: 0.1 }
      phase_field { scheme: ETDRK2 field { name: "u" source { formula: "u^2" } initial { constant: 1 } } })txt");
  EXPECT_THAT(failure_of([&] { runaway.run(); }), mentions("BLOW_UP: u cannot be stepped", "time 1.0"));
}

TEST_P(PhaseFieldRun, RefusesABadStartAsTheHostDoes) {
  for (const auto& [change, cause] :
       {std::pair{"phase_field.field.c.mobility.formula=x - 1",
                  "c.mobility: may not be negative, but at the start it falls to -0.25"},
        {"phase_field.field.c.noise.formula=-c", "c.noise: may not be negative"},
        {"phase_field.free_energy=log(y - 3)*c", "free_energy: NaN or infinity at the start, at index (0, 0)"},
        {"phase_field.free_energy=c/(x - 2.25)", "at index (0, 1), where x = 2.25"},
        {"phase_field.field.c.source.formula=1/t", "c.source: NaN or infinity"},
        {"phase_field.field.c.initial.formula=1/(x - 0.75)", "c.initial: infinity at index (0, 0)"}}) {
    const Changes changes = {change};
    EXPECT_THAT(failure_of([&] { spinodal(changes); }), mentions("INVALID_INPUT", cause));
    EXPECT_THAT(failure_of([&] { spec::interpret(problem_from(kSpinodal, changes)).check_inputs({}); }),
                mentions("INVALID_INPUT", cause));
  }
}

TEST_P(PhaseFieldRun, StopsWhenAMobilityTurnsNegative) {
  auto run = spinodal({"phase_field.field.c.mobility.formula=1.05 - t"});
  EXPECT_THAT(failure_of([&] { run.run(); }), mentions("c.mobility: may not be negative", "at step 11, time 1.1"));
}

TEST_P(PhaseFieldRun, ASweepCompilesOnce) {
  const double first = spinodal({}).run().last("free_energy");
  for (const char* change :
       {"parameters.rho=1", "phase_field.field.c.kappa.constant=1", "phase_field.field.c.mobility.constant=1",
        "time.step=0.05", "grid.cells=[18,16]", "seed=4"}) {
    auto run = spinodal({change});
    EXPECT_NE(run.run().last("free_energy"), first) << change;
    EXPECT_EQ(run.metric("kernels_compiled"), 0) << change;
  }
  auto other = spinodal({fmt::format("phase_field.free_energy=c^2/{}", by_precision(77, 79))});
  EXPECT_EQ(other.metric("kernels_compiled") > 0, GetParam().device == DeviceKind::kGpu);
}

TEST_P(PhaseFieldRun, CouplesManyFields) {
  constexpr int kFields = 40;  // in a ring, each relaxing towards its neighbours
  std::string fields;
  std::string energy = "0";
  for (int i = 0; i < kFields; ++i) {
    fields += fmt::format(R"(field {{ name: "u{}" initial {{ constant: {} }} }})", i,
                          std::cos(2 * std::numbers::pi * i / kFields));
    energy += fmt::format(" + (u{} - u{})^2 / 2", i, (i + 1) % kFields);
  }
  JobCase run(GetParam(), fmt::format(R"(grid {{ cells: [3] length: [1] }} time {{ step: 0.1 end: 5 }}
      phase_field {{ scheme: ETDRK4 free_energy: "{}" {} }})",
                                      energy, fields));
  EXPECT_NEAR(run.run().last("mean_u0"), std::exp(-5 * (2 - 2 * std::cos(2 * std::numbers::pi / kFields))),
              by_precision(1e-6, 1e-12));
}

INSTANTIATE_TEST_SUITE_P(, PhaseFieldRun, all_targets(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sim::testing
