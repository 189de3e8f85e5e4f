#include <gmock/gmock.h>

#include <numbers>
#include <numeric>

#include "tests/support/atom_case.h"
#include "tests/support/devices.h"
#include "tests/support/failures.h"

namespace sim::testing {
namespace {

constexpr const char* kFewAtoms = "time { step: 0.01 steps: 100 } molecular_dynamics { cutoff: 2.5 }";
constexpr const char* kSmallMelt = R"(
  time { step: 0.004 end: 0.4 } output { series_every: 1 }
  molecular_dynamics {
    atoms { fcc { cells: [4, 4, 4] density: 0.8442 temperature: 2 } } cutoff: 2.5 potential: FORCE_SHIFTED })";

double mean_from(std::size_t first, const std::vector<double>& values) {
  const auto rest = std::span(values).subspan(first);
  return std::accumulate(rest.begin(), rest.end(), 0.0) / static_cast<double>(rest.size());
}

class AtomMotion : public OnTarget {};
INSTANTIATE_TEST_SUITE_P(, AtomMotion, all_targets(), ::testing::PrintToStringParamName());
class AtomOrder : public OnTarget {};
INSTANTIATE_TEST_SUITE_P(, AtomOrder, float64_targets(), ::testing::PrintToStringParamName());

TEST_P(AtomMotion, OfAFreeAtomGoesRoundTheBox) {
  const AtomCase one{{5, 6, 7}, {-9, -8, 3}, {23, -14, 0}};
  const auto end_with = [&](const char* unwrap) {
    const Changes changes = {unwrap, "time.end=0.995", "molecular_dynamics.atoms.arrays.origin=[-10,-10,0]"};
    return one.job(GetParam(), kFewAtoms, changes).run().field("position");
  };
  const double rounding = by_precision(1e-5, 1e-13);
  EXPECT_LT(relative_error(end_with("molecular_dynamics.unwrap=true"), {13.885, -21.93, 3}), rounding);
  EXPECT_LT(relative_error(end_with("molecular_dynamics.unwrap=false"), {-6.115, -9.93, 3}), rounding);
}

// So small a swing moves an atom by only a hundred of float32's units a step.
TEST_P(AtomOrder, APairHasTheHarmonicPeriod) {
  const double rest = std::pow(2.0, 1.0 / 6);
  const double half_period = std::numbers::pi / std::sqrt(2 * 72 / (rest * rest) / 3);
  const AtomCase pair{{8, 8, 8}, {1, 1, 1, 1 + rest, 1, 1}, {0.01, 0, 0, -0.01, 0, 0}};
  const auto speed_after = [&](double time) {
    const Changes changes = {"time.step=0.002", "time.end=" + std::to_string(time), "molecular_dynamics.mass=3"};
    return pair.job(GetParam(), kFewAtoms, changes).run().field("velocity")[0];
  };
  EXPECT_NEAR(speed_after(2 * half_period), 0.01, 2e-5);
  EXPECT_NEAR(speed_after(2.5 * half_period), 0, 2e-4);
}

TEST_P(AtomMotion, StartsAtItsTemperatureAndKeepsNoMomentum) {
  JobCase job(GetParam(), kSmallMelt, {"molecular_dynamics.mass=2"});
  EXPECT_NEAR(job.run().sink.series.at("temperature").front(), 2, by_precision(1e-6, 1e-13));
  std::array<double, 3> momentum{};
  for (int index = 0; const double speed : job.field("velocity")) momentum.at(index++ % 3) += speed;
  EXPECT_THAT(momentum, ::testing::Each(::testing::DoubleNear(0, by_precision(1e-3, 1e-11))));
  EXPECT_THAT(job.sink.warnings, ::testing::IsEmpty());
}

TEST_P(AtomMotion, IsTheSameInArgonsOwnUnits) {
  constexpr double kSigma = 3.4e-10;
  constexpr double kEpsilon = 1.65e-21;
  constexpr double kMass = 6.63e-26;
  const double unit_of_time = kSigma * std::sqrt(kMass / kEpsilon);
  const auto set = [](const std::string& path, double value) { return path + "=" + ::testing::PrintToString(value); };
  v1::Problem problem =
      problem_from(kSmallMelt, {set("molecular_dynamics.sigma", kSigma), set("molecular_dynamics.epsilon", kEpsilon),
                                set("molecular_dynamics.mass", kMass), set("molecular_dynamics.cutoff", 2.5 * kSigma),
                                set("molecular_dynamics.atoms.fcc.temperature", 2 * kEpsilon)});
  problem.mutable_molecular_dynamics()->mutable_atoms()->mutable_fcc()->set_density(0.8442 / std::pow(kSigma, 3));
  problem.mutable_time()->set_step(0.004 * unit_of_time);
  problem.mutable_time()->set_steps(100);
  JobCase argon(GetParam(), problem, {});
  JobCase reduced(GetParam(), kSmallMelt);
  const double rounding = by_precision(1e-3, 1e-10);
  EXPECT_NEAR(argon.run().last("temperature") / kEpsilon, reduced.run().last("temperature"), rounding);
  EXPECT_NEAR(argon.last("pressure") * std::pow(kSigma, 3) / kEpsilon, reduced.last("pressure"), 10 * rounding);
}

TEST_P(AtomOrder, TheEnergysDriftFallsAsTheSquareOfTheStep) {
  const auto drift = [](const char* step) {
    const std::vector<double> energy = JobCase(GetParam(), kSmallMelt, {step}).run().sink.series.at("total_energy");
    return relative_error(energy, std::vector(energy.size(), energy.front()));
  };
  EXPECT_NEAR(std::log2(drift("time.step=0.004") / drift("time.step=0.002")), 2, 0.05);
  EXPECT_NEAR(std::log2(drift("time.step=0.002") / drift("time.step=0.001")), 2, 0.05);
}

TEST_P(AtomOrder, ReversedVelocitiesRetraceTheRun) {
  JobCase forth(GetParam(), kSmallMelt);
  const std::vector<double> start = forth.field("position");
  forth.run();
  AtomCase turned{std::get<molecular::Problem>(forth.model()).atoms.box, forth.field("position"),
                  forth.field("velocity")};
  for (double& speed : turned.velocity) speed = -speed;
  EXPECT_LT(relative_error(turned.job(GetParam(), kSmallMelt).run().field("position"), start), 1e-12);
}

TEST_P(AtomMotion, InABathHeatsAFreeGasAtLangevinsRateToMaxwellsSpeeds) {
  JobCase job(GetParam(), R"(time { step: 0.02 steps: 60 } output { series_every: 10 } molecular_dynamics {
    atoms { fcc { cells: [12, 12, 12] density: 1e-3 } } cutoff: 1 mass: 2
    thermostat { temperature: 0.7 damping_time: 0.4 } })");
  const std::vector<double> temperature = job.run().sink.series.at("temperature");
  // One standard deviation is sqrt(2 / 3N), or 1%.
  for (int row = 1; row <= 6; ++row) EXPECT_NEAR(temperature.at(row) / (0.7 * -std::expm1(-row)), 1, 0.04);
  std::array<double, 3> fourth{};
  for (int index = 0; const double speed : job.field("velocity")) fourth.at(index++ % 3) += std::pow(speed, 4) / 6912;
  EXPECT_THAT(fourth, ::testing::Each(::testing::DoubleNear(3 * 0.35 * 0.35, 0.06)));
}

TEST_P(AtomMotion, InABathHasTheCanonicalMeanAndSpreadOfTemperature) {
  JobCase job(GetParam(), R"(time { step: 0.005 steps: 6000 } output { series_every: 10 } molecular_dynamics {
    atoms { fcc { cells: [2, 2, 2] density: 0.6 } } cutoff: 1.8 potential: FORCE_SHIFTED
    thermostat { temperature: 1.5 damping_time: 0.05 } })");
  std::vector<double> temperature = job.run().sink.series.at("temperature");
  EXPECT_NEAR(mean_from(20, temperature), 1.5, 0.035);
  for (double& value : temperature) value = (value - 1.5) * (value - 1.5);
  EXPECT_NEAR(mean_from(20, temperature) / (2 * 1.5 * 1.5 / 93), 1, 0.2);
}

TEST_P(AtomMotion, ThatRunsAwayFailsWithTheAtomAndTheStep) {
  for (const std::string strategy : {"GATHER", "PARTITIONED", "ATOMIC"}) {
    for (const char* lists : {"molecular_dynamics.rebuild_every=0", "molecular_dynamics.rebuild_every=50"}) {
      JobCase job(
          GetParam(), kSmallMelt,
          {"time.step=0.05", "time.steps=100", "output.series_every=0", lists, "reduction.strategy=" + strategy});
      EXPECT_THAT(failure_of([&] { job.run(); }), mentions("BLOW_UP", "has run away at step", "time.step"));
    }
  }
  for (const double speed : {101.0, 1e300}) {
    const AtomCase shot{{8, 8, 8}, {1, 1, 1, 4, 4, 4}, {0, 0, 0, 0, speed, 0}, {3, 8}};
    EXPECT_THAT(failure_of([&] { shot.job(GetParam(), kFewAtoms).solver->advance({}); }),
                mentions("BLOW_UP", "atom 8 has run away at step 1"));
  }
}

TEST_P(AtomMotion, AtSpeedsOfOtherUnitsWarns) {
  const auto warnings_at = [](double speed) {
    const AtomCase argon{{30, 30, 30}, {1, 1, 1, 15, 15, 15}, {speed, 0, 0, -speed, 0, 0}};
    return argon
        .job(GetParam(), R"(time { step: 0.01 steps: 1 }
      molecular_dynamics { cutoff: 8.5 sigma: 3.405 epsilon: 0.238 mass: 39.948 })")
        .run()
        .sink.warnings;
  };
  EXPECT_THAT(warnings_at(0.116), ::testing::IsEmpty());
  EXPECT_THAT(warnings_at(0.116 / 48.9), ::testing::ElementsAre(mentions("check their units")));
}

TEST_P(AtomMotion, ThatGainsEnergyWarns) {
  const AtomCase close{{8, 8, 8}, {1, 1, 1, 1.7, 1, 1}};
  EXPECT_THAT(close.job(GetParam(), kFewAtoms, {"time.steps=5"}).run().sink.warnings,
              ::testing::ElementsAre(mentions("not conserved", "time.step")));
}

}  // namespace
}  // namespace sim::testing
