#include "proto/spec/spec.h"
#include "tests/support/failures.h"
#include "tests/support/problems.h"

namespace sim::testing {
namespace {

constexpr const char* kSeed = R"text(
  grid { cells: [20, 10] spacing: [0.4, 0.4] } time { step: 0.0036 steps: 5 }
  solidification { temperature { constant: -0.3 } diffusivity: 10 anisotropy: 0.05 nucleus { position: [0, 4] radius: 2 } })text";

spec::Spec seed_with(const Changes& changes) { return spec::interpret(problem_from(kSeed, changes)); }

TEST(SolidificationSpec, NamesTheFieldOfEachRefusal) {
  for (const auto& [change, message] : std::vector<std::pair<std::string, std::string>>{
           {"grid={cells:[4,4,4] spacing:[1,1,1]}", "needs 2 axes"},
           {"grid.spacing=[0.4,0.5]", "needs square cells"},
           {"time.step=0.01", "unstable for the diffusion of heat on this grid; the largest valid step is 0.0058"},
           {"solidification.relaxation_time=1e-3", "unstable for the phase"},
           {"solidification.temperature.formula=-100*x", "time.step"},
           {"solidification.temperature.formula=log(x - 1)", "solidification.temperature: NaN at index (0, 0)"},
           {"solidification.diffusivity=0", "solidification.diffusivity: must be given and positive"},
           {"solidification.anisotropy=0.6", "solidification.anisotropy: must be from 0 to 0.5"},
           {"solidification.symmetry=0", "solidification.symmetry: must be from 1 to 12"},
           {"solidification.noise=-1", "solidification.noise: -1 is negative"},
           {"solidification.grain_boundary_energy=3", "grain_boundary_energy: must be from 0 to 2"},
           {"solidification.nucleus=[]", "nothing would grow"},
           {"solidification.nucleus.0.position=[1]", "expected x and y"},
           {"solidification.nucleus.0.position=[1,4.1]", "y = 4.1 is outside the grid"},
           {"solidification.nucleus.0.radius=0", "nucleus.radius"},
           {"solidification.random_nuclei.count=3", "random_nuclei.radius"},
           {"solidification.random_nuclei={rate:1e9 radius:1}", "more than the limit"},
           {"time.tolerance=1e-3", "only fixed steps"}}) {
    EXPECT_THAT(failure_of([&made = change] { seed_with({made}).check_inputs({}); }),
                mentions("INVALID_INPUT", message));
  }
}

TEST(SolidificationSpec, TheDefaultCouplingIsPfhubs) {
  EXPECT_NEAR(std::get<solidification::Problem>(seed_with({}).model).coupling, 15.9566, 1e-4);
}

TEST(SolidificationSpec, WarnsOfCornersAndOfWideCells) {
  const auto warnings = [](const Changes& changes) {
    return warnings_about(std::get<solidification::Problem>(seed_with(changes).model));
  };
  EXPECT_THAT(warnings({}), ::testing::IsEmpty());
  EXPECT_THAT(warnings({"solidification.symmetry=6", "grid.spacing=[1.5,1.5]"}),
              ::testing::ElementsAre(mentions("wider"), mentions("above 0.0286")));
}

TEST(SolidificationSpec, TheKeyHasWhatDecidesTheAnswer) {
  const std::string key = seed_with({}).key();
  for (const char* same : {"seed=4", "solidification.symmetry=4", "solidification.nucleus.0.orientation_degrees=-90"})
    EXPECT_EQ(seed_with({same}).key(), key) << same;
  for (const char* other :
       {"solidification.coupling=15", "solidification.noise=0.1", "solidification.nucleus.0.orientation_degrees=1"})
    EXPECT_NE(seed_with({other}).key(), key) << other;
  EXPECT_NE(seed_with({"solidification.noise=0.1", "seed=4"}).key(), seed_with({"solidification.noise=0.1"}).key());
}

}  // namespace
}  // namespace sim::testing
