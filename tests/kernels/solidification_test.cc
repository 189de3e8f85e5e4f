#include <fmt/format.h>

#include <complex>
#include <numbers>
#include <numeric>
#include <set>

#include "kernels/solidification/model.h"
#include "tests/support/devices.h"
#include "tests/support/failures.h"
#include "tests/support/job_case.h"
#include "tests/support/largest_step.h"

namespace sim::testing {
namespace {

constexpr const char* kCrystal = R"txt(
  grid { cells: [64, 64] spacing: [0.8, 0.8] }
  time { step: 0.04 steps: 200 }
  solidification { temperature { constant: -0.6 } diffusivity: 2 anisotropy: 0.05 nucleus { position: [0, 0] radius: 8 } })txt";

constexpr double kInterfaceEnergy = 2 * std::numbers::sqrt2 / 3;

class Solidification : public OnTarget {};
class ExactSolidification : public OnTarget {};

TEST(Anisotropy, IsTheCosineOfEachSymmetryAtAnyAngle) {
  for (int symmetry = 1; symmetry <= solidification::kMaxSymmetry; ++symmetry) {
    const solidification::Model<double> model(
        {.grid = {.spacing = {1, 1}}, .time = {}, .temperature = {}, .anisotropy = 0.1, .symmetry = symmetry});
    for (int turn = 0; turn < 50; ++turn) {
      const double outward = 0.37 * turn;
      const double degrees = 360.0 / symmetry * turn / 50;
      const double angle = symmetry * (outward - degrees * std::numbers::pi / 180);
      const auto [factor, slope] = model.anisotropy_at({-3 * std::cos(outward), -3 * std::sin(outward)}, degrees);
      EXPECT_NEAR(factor, 1 + 0.1 * std::cos(angle), 1e-14);
      EXPECT_NEAR(slope, -0.1 * symmetry * std::sin(angle), 1e-13);
    }
  }
}

TEST_P(Solidification, HeatAloneDiffusesAtItsRate) {
  const std::string wave = "cos(pi*x/80) * sin(2*pi*y/40)";
  JobCase job(GetParam(), kCrystal,
              {"grid={cells:[200,50] spacing:[0.8,0.8] periodic:[false,true]}", "solidification.nucleus=[]",
               "solidification.random_nuclei={rate:1e-30 radius:1}", "solidification.temperature.formula=" + wave});
  const double rate = 2 * std::pow(std::numbers::pi / 80, 2) * 17;
  EXPECT_LT(job.run().error("temperature", fmt::format("{} * {}", std::exp(-8 * rate), wave)), 2e-3);
  EXPECT_EQ(job.last("solid_fraction"), 0);
}

TEST_P(Solidification, WithoutCouplingADiscShrinksByItsCurvature) {
  JobCase job(GetParam(), kCrystal,
              {"solidification.coupling=0", "solidification.anisotropy=0", "solidification.nucleus.0.radius=30",
               "solidification.interface_width=2", "solidification.relaxation_time=0.5", "time={step:0.02 end:20}"});
  const double radius = std::sqrt(30 * 30 - 2 * 2 * 2 / 0.5 * 20);
  EXPECT_NEAR(job.run().last("tip_position"), radius, 0.05);
  const double bulk = -std::pow(64 * 0.8, 2) / 4;
  EXPECT_NEAR((job.last("free_energy") - bulk) / (2 * kInterfaceEnergy * radius * std::numbers::pi / 2), 1, 0.01);
}

TEST_P(Solidification, LatentHeatKeepsTheEnthalpyWhateverGrows) {
  JobCase job(GetParam(), kCrystal,
              {"grid={cells:[70,45] spacing:[0.8,0.8] periodic:[true,false]}", "solidification.noise=0.1",
               "solidification.cooling_rate=0.01", "solidification.random_nuclei={count:2 rate:1e-3 radius:3}"});
  const std::vector<double>& enthalpy = job.run().sink.series.at("enthalpy");
  EXPECT_NEAR((enthalpy.back() - enthalpy.front()) / (70 * 45 * 0.64), -0.01 * 8, by_precision(2e-6, 1e-13));
  EXPECT_GT(job.last("solid_fraction"), 0.2);
  EXPECT_GT(job.metric("nuclei"), 3);  // some came later
}

// Which tiles a step skips depends on where the crystal lies. The last tile along each axis has one cell.
TEST_P(Solidification, ACrystalGrowsAlikeAnywhereInAPeriodicBox) {
  const auto grow_at = [](int x, int y) {
    JobCase job(GetParam(), kCrystal,
                {"grid={cells:[193,113] spacing:[1,1] periodic:[true,true]}", "time.steps=120",
                 fmt::format("solidification.nucleus={{position:[{},{}] radius:4 orientation_degrees:20}}", x, y)});
    const std::vector<double> phase = job.run().field("phase");
    std::vector<double> moved(phase.size());
    for (int cell = 0; cell < 193 * 113; ++cell)
      moved[cell] = phase[(cell / 193 + y) % 113 * 193 + (cell % 193 + x) % 193];
    return moved;
  };
  const std::vector<double> at_the_corner = grow_at(0, 0);
  EXPECT_EQ(grow_at(96, 56), at_the_corner);
  EXPECT_EQ(grow_at(173, 93), at_the_corner);
}

TEST_P(ExactSolidification, WallsAreMirrors) {
  const Changes turned = {"solidification.nucleus={position:[9,6] radius:5 orientation_degrees:25}",
                          "grid.cells=[40,30]"};
  const Changes four_fold = {
      "grid={cells:[80,60] spacing:[0.8,0.8] origin:[-32,-24] periodic:[true,true]}",
      "solidification.grain_boundary_energy=0",
      "solidification.nucleus=[{position:[9,6] radius:5 orientation_degrees:25}, {position:[-9,-6] radius:5 "
      "orientation_degrees:25},"
      "{position:[-9,6] radius:5 orientation_degrees:-25}, {position:[9,-6] radius:5 orientation_degrees:-25}]"};
  EXPECT_NEAR(JobCase(GetParam(), kCrystal, turned).run().last("solid_fraction"),
              JobCase(GetParam(), kCrystal, four_fold).run().last("solid_fraction"), 1e-12);
}

TEST_P(ExactSolidification, ArmsGrowAlongTheOrientationAtASpeedThatIgnoresTheGrid) {
  const auto reach_of = [](int degrees, int symmetry) {
    JobCase job(GetParam(), kCrystal,
                {"grid={cells:[80,80] spacing:[0.8,0.8] origin:[-32,-32]}", "time.steps=400",
                 fmt::format("solidification.nucleus.0.orientation_degrees={}", degrees),
                 fmt::format("solidification.symmetry={}", symmetry)});
    const std::vector<double> phase = job.run().field("phase");
    std::complex<double> moment;
    for (int cell = 0; cell < 80 * 80; ++cell)
      moment += (1 + phase[cell]) * std::pow(std::complex(cell % 80 - 39.5, std::floor(cell / 80.0) - 39.5), symmetry);
    EXPECT_NEAR(std::arg(moment) / symmetry * 180 / std::numbers::pi, degrees, 1) << symmetry;
    return job.last("tip_position") - 8;
  };
  const double along_the_grid = reach_of(0, 4);
  EXPECT_GT(along_the_grid, 8);
  for (const int degrees : {20, 44}) EXPECT_NEAR(reach_of(degrees, 4) / along_the_grid, 1, 0.02) << degrees;
  reach_of(40, 3);
}

// Two half planes of solid, side by side.
TEST_P(ExactSolidification, GrainsKeepTheirOrientationsAndTheirBoundaryHasItsEnergy) {
  const auto meet = [](double degrees, double energy) {
    JobCase job(GetParam(), kCrystal,
                {"grid={cells:[200,1] spacing:[0.1,0.1]}", "time={step:0.001 end:15}", "solidification.coupling=0",
                 "solidification.anisotropy=0", fmt::format("solidification.grain_boundary_energy={}", energy),
                 fmt::format("solidification.nucleus=[{{position:[0,0.05] radius:10 orientation_degrees:88}},"
                             "{{position:[20,0.05] radius:10 orientation_degrees:{}}}]",
                             degrees)});
    const std::vector<double> orientation = job.run().field("orientation");
    EXPECT_EQ(orientation[99], 88);
    EXPECT_EQ(orientation[100], std::fmod(degrees, 90));
    return (job.last("free_energy") / 0.1 + 20.0 / 4) / kInterfaceEnergy;
  };
  EXPECT_NEAR(meet(30, 1.5), 1.5, 0.03);
  EXPECT_NEAR(meet(30, 0.5), 0.5, 0.01);
  EXPECT_NEAR(meet(178, 1.5), 0, 1e-6);
  EXPECT_THAT(meet(1, 1.5), ::testing::AllOf(::testing::Gt(0.2), ::testing::Lt(0.6)));  // 3 degrees from the other
}

TEST_P(Solidification, NucleiAppearAtTheirRateAndOnlyInUndercooledMelt) {
  JobCase job(GetParam(), kCrystal,
              {"grid={cells:[400,400] spacing:[1,1]}", "time={step:0.01 steps:10}", "solidification.nucleus=[]",
               "solidification.temperature.formula=if(x < 300, -0.9, 0.1)",
               "solidification.random_nuclei={rate:0.03 radius:1}"});
  const double expected = 0.03 * 300 * 400 * 0.1;
  EXPECT_NEAR(job.run().metric("nuclei"), expected, 3 * std::sqrt(expected));
  const std::vector<double> orientation = job.field("orientation");
  const std::set<double> distinct(orientation.begin(), orientation.end());
  EXPECT_GT(distinct.size(), expected / 2);
  EXPECT_THAT(*distinct.rbegin(), ::testing::AllOf(::testing::Gt(85), ::testing::Lt(90)));
  for (int cell = 0; cell < 400 * 400; ++cell)
    ASSERT_TRUE(cell % 400 < 305 || orientation[cell] == solidification::kNoOrientation);
}

TEST_P(ExactSolidification, NoiseDoesNotDependOnTheStep) {
  const auto roughness = [](double step) {
    Changes changes = {"grid.cells=[128,128]", "solidification.nucleus.0.radius=90",
                       fmt::format("time={{step:{} end:0.2}}", step)};
    const std::vector<double> plain = JobCase(GetParam(), kCrystal, changes).run().field("phase");
    changes.emplace_back("solidification.noise=0.01");
    const std::vector<double> shaken = JobCase(GetParam(), kCrystal, changes).run().field("phase");
    return std::transform_reduce(plain.begin(), plain.end(), shaken.begin(), 0.0, std::plus(),
                                 [](double a, double b) { return (a - b) * (a - b); });
  };
  EXPECT_NEAR(roughness(0.01) / roughness(0.0025), 1, 0.25);
}

TEST_P(Solidification, TheLargestValidStepIsStable) {
  for (const char* change :
       {"solidification.diffusivity=10", "solidification.diffusivity=0.2", "solidification.coupling=30"}) {
    const std::string refusal = failure_of([&] { JobCase(GetParam(), kCrystal, {change, "time.step=1"}); });
    JobCase job(GetParam(), kCrystal,
                {change, "time.step=" + largest_step_in(refusal), "time.steps=400", "solidification.noise=0.01"});
    const auto [least, most] = std::ranges::minmax(job.run().field("phase"));
    EXPECT_NEAR(least, -1, 0.01) << change;
    EXPECT_NEAR(most, 1, 0.01) << change;
  }
}

INSTANTIATE_TEST_SUITE_P(, Solidification, all_targets(), ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, ExactSolidification, float64_targets(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sim::testing
