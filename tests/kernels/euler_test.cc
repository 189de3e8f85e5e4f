#include <fmt/format.h>

#include <numbers>
#include <numeric>
#include <random>

#include "kernels/euler/fluxes.h"
#include "tests/support/devices.h"
#include "tests/support/each_variant.h"
#include "tests/support/failures.h"
#include "tests/support/job_case.h"
#include "tests/support/mesh_store.h"

namespace sim::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using Air = euler::Gas<double, 3>;

constexpr Air kAir{1.4};

mesh::Mesh mesh_of(const JobCase& job) { return load(std::get<euler::Problem>(job.model()).mesh, {}); }

// Over the points.
double mean_error(const JobCase& job, const std::string& field, const std::function<double(double, double)>& exact) {
  const std::vector<double> values = job.field(field);
  double sum = 0;
  for (std::size_t index = 0; const mesh::Point& point : mesh_of(job).points)
    sum += std::abs(values.at(index++) - exact(point[0], point[1]));
  return sum / static_cast<double>(values.size());
}

TEST(RoeFlux, IsUpwindInASupersonicStreamAndTheSameFromBothSides) {
  std::mt19937 random(1);
  const auto near = [&](double middle) { return middle + std::uniform_real_distribution(-0.3, 0.3)(random); };
  for (int trial = 0; trial < 100; ++trial) {
    const Air::State a = kAir.state(near(1), {near(4), near(0), near(1)}, near(1));
    const Air::State b = kAir.state(near(1), {near(4), near(0), near(1)}, near(1));
    const Air::Vector area{near(2), near(0), near(0)};
    EXPECT_THAT(roe_flux(kAir, a, b, area), ::testing::Pointwise(DoubleNear(1e-12), Air::flux(a, area)));
    const Air::Vector across{near(0), near(2), near(0)};
    Air::Conserved back = roe_flux(kAir, b, a, {-across[0], -across[1], -across[2]});
    std::ranges::transform(back, back.begin(), std::negate());
    EXPECT_THAT(roe_flux(kAir, a, b, across), ::testing::Pointwise(DoubleNear(1e-12), back));
  }
}

TEST(RoeFlux, HoldsAStandingShockButNotAnExpansionShock) {
  const double speed = 2 * std::sqrt(1.4);
  const Air::State fast = kAir.state(1, {speed, 0.3, 0}, 1);
  const Air::State slow = kAir.state(8.0 / 3, {speed * 3 / 8, 0.3, 0}, 4.5);
  EXPECT_THAT(roe_flux(kAir, fast, slow, {1, 0, 0}),
              ::testing::Pointwise(DoubleNear(1e-12), Air::flux(fast, {1, 0, 0})));
  EXPECT_GT(roe_flux(kAir, slow, fast, {1, 0, 0})[0], 1.1 * speed);
}

class Euler : public OnTarget {};
class EulerAccuracy : public OnTarget {};
INSTANTIATE_TEST_SUITE_P(, Euler, all_targets(), ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, EulerAccuracy, float64_targets(), ::testing::PrintToStringParamName());

constexpr const char* kOpenBox = R"text(
  mesh { box { cells: [5, 4, 3] distortion: 0.15 x: "x + 0.2*sin(2*y)" y: "y + 0.3*x*z" z: "z*(1 + x/2)" } }
  time { step: 0.004 steps: 45 }
  euler { mach: 0.6 angle_of_attack_degrees: 20 sideslip_degrees: -35
          far_field: ["x_low", "x_high", "y_low", "y_high", "z_low", "z_high"] })text";

TEST_P(Euler, KeepsAUniformFlowOnADistortedMesh) {
  for (const char* element : {"TETRAHEDRON", "PYRAMID", "PRISM", "HEXAHEDRON"}) {
    for (const auto& [scheme, mach] : {std::pair{"JST", 0.6}, {"ROE", 0.6}, {"JST", 2.5}}) {
      JobCase job(GetParam(), kOpenBox,
                  {fmt::format("mesh.box.element={}", element), fmt::format("euler.scheme={}", scheme),
                   fmt::format("euler.mach={}", mach)});
      const double tolerance = by_precision(2e-5, 1e-13);
      EXPECT_THAT(job.run().field("density"), Each(DoubleNear(1, tolerance))) << element << scheme << mach;
      EXPECT_THAT(job.field("pressure"), Each(DoubleNear(1, tolerance)));
      EXPECT_THAT(job.field("mach"), Each(DoubleNear(mach, tolerance)));
      EXPECT_NEAR(job.field("velocity").at(4), mach * std::sqrt(1.4) * std::sin(-35 * std::numbers::pi / 180),
                  tolerance);
    }
  }
}

constexpr const char* kTube = R"text(
  mesh { box { cells: [100, 2] length: [1, 0.02] element: TRIANGLE } } time { step: 0.001 end: 0.2 }
  euler { initial { density { formula: "if(x < 0.5, 1, if(x > 0.5, 0.125, 0.5625))" }
                    pressure { formula: "if(x < 0.5, 1, if(x > 0.5, 0.1, 0.55))" } } })text";

// At t = 0.2. The star region's figures are Toro's, from Riemann Solvers and Numerical Methods, table 4.3.
double sod_density(double x, double /*y*/) {
  constexpr double kStarSpeed = 0.92745;
  const double sound = std::sqrt(1.4);
  const double ray = (x - 0.5) / 0.2;
  if (ray < kStarSpeed) return std::clamp(std::pow((1 - 0.2 * ray / sound) / 1.2, 5), 0.42632, 1.0);
  return ray < kStarSpeed * 0.26557 / (0.26557 - 0.125) ? 0.26557 : 0.125;
}

TEST_P(Euler, SodsTubeConvergesToTheExactSolution) {
  for (const auto& [scheme, most] : {std::pair{"JST", 0.004}, {"ROE", 0.009}}) {
    const std::string chosen = fmt::format("euler.scheme={}", scheme);
    JobCase coarse(GetParam(), kTube, {chosen});
    JobCase fine(GetParam(), kTube,
                 {chosen, "mesh.box.cells=[400,2]", "mesh.box.length=[1,0.005]", "time.step=0.00025"});
    const double error = mean_error(fine.run(), "density", sod_density);
    EXPECT_LT(error, most) << scheme;
    EXPECT_LT(error, mean_error(coarse.run(), "density", sod_density) / 2) << scheme;
    EXPECT_NEAR(fine.field("pressure").at(401 + 300), 0.30313, 0.002) << scheme;
    EXPECT_NEAR(fine.field("velocity").at(std::size_t{2} * (401 + 300)), 0.92745, 0.005) << scheme;
    EXPECT_THAT(fine.sink.warnings, ::testing::IsEmpty());
  }
}

TEST_P(EulerAccuracy, SodsTubeIsRightOnEveryKindOfCell) {
  for (const char* element : {"TETRAHEDRON", "PYRAMID", "PRISM", "HEXAHEDRON"}) {
    JobCase job(
        GetParam(), kTube,
        {"mesh.box.cells=[100,1,1]", "mesh.box.length=[1,0.02,0.02]", fmt::format("mesh.box.element={}", element)});
    EXPECT_LT(mean_error(job.run(), "density", sod_density), 0.016) << element;
  }
}

TEST_P(Euler, ConservesMassAndEnergyInAClosedVessel) {
  for (const char* scheme : {"euler.scheme=JST", "euler.scheme=ROE"}) {
    JobCase job(
        GetParam(), kOpenBox,
        {scheme, "euler.far_field=[]", "mesh.box.element=PRISM", "euler.initial.density.formula=1 + uniform()"});
    job.run();
    for (const char* total : {"mass", "energy"})
      EXPECT_NEAR(job.last(total) / job.sink.series.at(total).front(), 1, by_precision(1e-5, 1e-13)) << total;
  }
}

// An isentropic vortex drifts with the stream.
TEST_P(EulerAccuracy, JstIsOfSecondOrderInASmoothFlow) {
  constexpr const char* kVortex = R"text(
    mesh { box { length: [10, 10] origin: [-5, -5] element: TRIANGLE x: "x + 0.3*sin(pi*y/5)" } } time { end: 0.5 }
    euler { mach: 0.5 far_field: ["x_low", "x_high", "y_low", "y_high"]
      initial { density { formula: "(1 - exp(1 - x^2 - y^2)/28)^2.5" } pressure { formula: "(1 - exp(1 - x^2 - y^2)/28)^3.5" }
                u { formula: "0.5*sqrt(1.4) - 0.5*y*exp((1 - x^2 - y^2)/2)" } v { formula: "0.5*x*exp((1 - x^2 - y^2)/2)" } } })text";
  const auto error_with = [](int cells) {
    JobCase job(GetParam(), kVortex,
                {fmt::format("mesh.box.cells=[{0},{0}]", cells), fmt::format("time.step={}", 1.0 / cells)});
    return mean_error(job.run(), "density", [](double x, double y) {
      return std::pow(1 - std::exp(1 - std::pow(x - 0.25 * std::sqrt(1.4), 2) - y * y) / 28, 2.5);
    });
  };
  EXPECT_NEAR(std::log2(error_with(64) / error_with(128)), 2.1, 0.2);
}

constexpr const char* kWedge = R"text(
  mesh { box { cells: [48, 32] length: [1.5, 1] element: TRIANGLE y: "y + (1 - y)*max(x - 0.5, 0)*tan(pi/18)" } }
  euler { mach: 2 wall: "y_low" far_field: ["x_low", "x_high", "y_high"] })text";

// Mach 2 turned by 10 degrees, by NACA Report 1135.
TEST_P(Euler, AWedgeHasThePressureAndForcesOfAnObliqueShock) {
  constexpr double kPressure = 1.7066;
  for (const char* scheme : {"euler.scheme=JST", "euler.scheme=ROE"}) {
    JobCase job(GetParam(), kWedge, {scheme, by_precision("precision=FLOAT32", "precision=FLOAT64")});
    EXPECT_EQ(job.run().failure(), "no error");
    EXPECT_LE(job.last("relative_residual"), by_precision(1e-6, 1e-8));
    EXPECT_NEAR(job.field("pressure").at(44), kPressure, 0.01) << scheme;
    EXPECT_NEAR(job.field("pressure").at(49 * 20 + 4), 1, 1e-4) << scheme;
    EXPECT_NEAR(job.last("lift") / ((1 - kPressure) / 2.8), 1, 0.02) << scheme;
    EXPECT_NEAR(job.last("drag") / ((kPressure - 1) / 2.8 * std::tan(std::numbers::pi / 18)), 1, 0.03) << scheme;
  }
}

TEST_P(EulerAccuracy, AWedgeIn3DHasTheSameForcesForItsSpan) {
  JobCase job(
      GetParam(), kWedge,
      {"mesh.box.cells=[24,1,12]", "mesh.box.length=[1.5,0.1,1]", "mesh.box.element=HEXAHEDRON", "mesh.box.y=y",
       "mesh.box.z=z + (1 - z)*max(x - 0.5, 0)*tan(pi/18)", R"(euler.wall=["z_low"])", "euler.reference_area=0.1",
       R"(euler.far_field=["x_low","x_high","z_high"])", R"(euler.symmetry=["y_low"])"});
  EXPECT_NEAR(job.run().last("lift"), -0.7066 / 2.8, 0.006);
  EXPECT_EQ(job.failure(), "no error");
  EXPECT_THAT(job.sink.warnings, ::testing::ElementsAre(mentions("288 faces", "in \"y_high\"", "euler.symmetry")));
}

// However thin the span is, the sides keep the gas in, also where they meet the floor.
TEST_P(EulerAccuracy, ABumpBetweenPlanesOfSymmetryHasTheFlowOf2D) {
  constexpr const char* kBump = R"text(
    mesh { box { cells: [24, 8] length: [3, 1] y: "y + 0.08*(1 - y)*exp(-8*(x - 1.5)^2)" } }
    euler { mach: 0.6 scheme: ROE wall: "y_low" far_field: ["x_low", "x_high", "y_high"] })text";
  JobCase slab(GetParam(), kBump,
               {"mesh.box.cells=[24,8,1]", "mesh.box.length=[3,1,0.1]", R"(euler.symmetry=["z_low","z_high"])",
                "euler.tolerance=1e-11"});
  const std::vector<double> velocity = slab.run().field("velocity");
  const std::vector<double> flat = JobCase(GetParam(), kBump, {"euler.tolerance=1e-11"}).run().field("velocity");
  for (std::size_t point = 0; point < flat.size() / 2; ++point) {
    EXPECT_THAT(std::span(velocity).subspan(3 * point, 3),
                ::testing::Pointwise(DoubleNear(1e-7), {flat[2 * point], flat[2 * point + 1], 0.0}));
  }
}

TEST_P(EulerAccuracy, NoGasCrossesTheEdgesAndCornersOfAVessel) {
  JobCase job(GetParam(), R"text(mesh { box { cells: [3, 3, 3] element: TETRAHEDRON distortion: 0.1 } }
      time { step: 0.005 steps: 9 } euler { initial { pressure { formula: "1 + uniform()" } } })text",
              {});
  const std::vector<double> velocity = job.run().field("velocity");
  for (std::size_t index = 0; const mesh::Point& point : mesh_of(job).points) {
    for (const double coordinate : point)
      EXPECT_EQ(std::abs(velocity.at(index++)) < 1e-14, coordinate == 0 || coordinate == 1) << index;
  }
}

TEST_P(EulerAccuracy, TheGasTurnsAroundASharpEdge) {
  JobCase job(GetParam(), R"text(mesh { airfoil { naca: "0012" cells: [32, 6] } }
      euler { mach: 0.1 angle_of_attack_degrees: 30 wall: "airfoil" far_field: "farfield" max_iterations: 1 })text",
              {});
  const std::vector<double> velocity = job.run().field("velocity");
  EXPECT_NEAR(velocity.at(0), 0, 1e-12);
  EXPECT_GT(velocity.at(1), 0.01);
  EXPECT_THAT(job.sink.warnings, ::testing::ElementsAre(mentions("at Mach 0.1 ", "inaccurate")));
}

const Changes kRoughStart = {"mesh.box.element=TETRAHEDRON", "euler.initial.pressure.formula=1 + uniform()/2",
                             R"(euler.far_field=["x_low","x_high"])"};

Changes rough_start_with(Changes more) {
  more.insert(more.begin(), kRoughStart.begin(), kRoughStart.end());
  return more;
}

TEST_P(Euler, EveryStrategyGivesTheCpusGatherToRounding) {
  for (const char* scheme : {"euler.scheme=JST", "euler.scheme=ROE"}) {
    for (const auto& [text, start] : {std::pair{kOpenBox, rough_start_with({scheme})},
                                      {kWedge, {scheme, "mesh.box.cells=[12,8]", "euler.max_iterations=45"}}}) {
      const std::vector<double> expected = JobCase({}, text, start).run().field("velocity");
      for (const char* reduction : {"ATOMIC", "GATHER", "REPLICATED", "PARTITIONED"}) {
        Changes changes = start;
        changes.insert(changes.end(), {fmt::format("reduction.strategy={}", reduction), "reduction.parts=3"});
        EXPECT_LT(relative_error(JobCase(GetParam(), text, changes).run().field("velocity"), expected),
                  by_precision(1e-5, 1e-13))
            << scheme << reduction;
      }
    }
  }
}

TEST_P(Euler, GatherGivesTheSameBitsWithAnyPartsAndPauses) {
  const std::vector<double> expected = JobCase(GetParam(), kOpenBox, kRoughStart).run().field("velocity");
  for_each_variant([&](const std::string& variant) {
    EXPECT_EQ(JobCase(GetParam(), kOpenBox, kRoughStart).run().field("velocity"), expected) << variant;
  });
  for (const char* change : {"reduction.partitioner=METIS", "reduction.partitioner=BLOCKS", "reduction.parts=7",
                             "output.series_every=7", "output.dump_every=11"})
    EXPECT_EQ(JobCase(GetParam(), kOpenBox, rough_start_with({change})).run().field("velocity"), expected) << change;
}

TEST_P(EulerAccuracy, ResultsAreInTheUsersNumberingWithUnusedPointsKept) {
  const Changes changes = {"mesh.box.cells=[12,8]", "euler.tolerance=1e-13"};
  JobCase plain(GetParam(), kWedge, changes);
  const mesh::Mesh given = mesh_of(plain);
  std::vector<int> names(given.points.size() + 3);
  std::iota(names.begin(), names.end(), 0);
  std::ranges::shuffle(names, std::mt19937(2));
  const auto renamed = [&](const mesh::Elements& elements) {
    mesh::Elements result;
    for (int index = 0; index < elements.size(); ++index) {
      std::vector<int> corners;
      for (const int corner : elements[index]) corners.insert(corners.begin(), names[corner]);
      result.add(corners);
    }
    return result;
  };
  mesh::Mesh shuffled{2, std::vector<mesh::Point>(names.size()), renamed(given.cells)};
  for (std::size_t point = 0; point < given.points.size(); ++point) shuffled.points[names[point]] = given.points[point];
  for (const mesh::Group& group : given.groups) shuffled.groups.push_back({group.name, renamed(group.faces)});
  const MeshStore store(shuffled);
  const std::vector<double> mach =
      JobCase(GetParam(), store.put_into(problem_from(kWedge, changes)), store.opener()).run().field("mach");
  for (std::size_t point = 0; const double expected : plain.run().field("mach"))
    EXPECT_NEAR(mach.at(names[point++]), expected, 1e-10);
  EXPECT_NEAR(mach.at(names.back()), 2, 1e-12);
}

TEST_P(Euler, FailsWithThePlaceOfANegativePressureAndKeepsSoundFields) {
  const Changes apart = {"euler.initial.density.constant=1", "euler.initial.pressure.constant=0.01", "euler.scheme=ROE",
                         "euler.initial.u.formula=if(abs(x - 0.705) < 0.1, if(x < 0.705, -3, 3), 0)"};
  JobCase job(GetParam(), kTube, apart);
  EXPECT_THAT(job.run().failure(), mentions("BLOW_UP: negative pressure, -", "where x = 0.", "in step ", "time.step"));
  EXPECT_THAT(job.failure(), mentions(fmt::format("in step {};", job.solver->now().step)));
  EXPECT_THAT(job.field("pressure"), Each(::testing::Gt(0)));
  Changes paused = apart;
  paused.emplace_back("output.series_every=1");
  JobCase stepwise(GetParam(), kTube, paused);
  EXPECT_EQ(stepwise.run().failure(), job.failure());
  EXPECT_EQ(stepwise.field("pressure"), job.field("pressure"));
}

TEST_P(EulerAccuracy, ASteadyRunSaysHowItEnded) {
  JobCase limited(GetParam(), kWedge, {"mesh.box.cells=[6,4]", "euler.max_iterations=5"});
  EXPECT_THAT(limited.run().failure(), mentions("ITERATION_LIMIT", "limit of 5", "euler.max_iterations"));
  JobCase stuck(GetParam(), kWedge, {"mesh.box.cells=[6,4]", "euler.tolerance=1e-30"});
  EXPECT_THAT(stuck.run().failure(), mentions("STAGNATED", "all that float64 allows"));
  JobCase flat(GetParam(), kWedge, {"mesh.box.y=y"});
  EXPECT_EQ(flat.run().failure(), "no error");
  EXPECT_EQ(flat.metric("iterations"), 0);
}

TEST_P(EulerAccuracy, WarnsOnceWhenTheFlowOutrunsItsStep) {
  JobCase job(
      GetParam(), kTube,
      {"mesh.box={cells:[100,1]}", "time.step=0.004", "output.series_every=5", "euler.scheme=ROE",
       "euler.initial.density.formula=if(x < 0.5, 1, 0.01)", "euler.initial.pressure.formula=if(x < 0.5, 1, 0.01)"});
  EXPECT_THAT(job.run().sink.warnings, ::testing::ElementsAre(mentions("Courant number has grown", "time.step below")));
}

}  // namespace
}  // namespace sim::testing
