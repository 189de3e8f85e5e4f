// How the methods converge, agree and fail.

#include <random>

#include "kernels/device/cpu_backend.h"
#include "kernels/elliptic/tiles/cycle.h"
#include "tests/support/devices.h"
#include "tests/support/each_variant.h"
#include "tests/support/failures.h"
#include "tests/support/poisson_case.h"

namespace sim::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

constexpr std::array kMethods = {"poisson.method=MULTIGRID", "poisson.method=ADDITIVE_CORRECTION",
                                 "poisson.method=INTERPOLATED_STENCIL", "poisson.method=TRANSFORM"};

class PoissonMethods : public OnTarget {
 protected:
  static JobCase run(const std::string& text, const Changes& changes = {}) {
    JobCase job(GetParam(), text, changes);
    job.run();
    return job;
  }

  static double iterations(const std::string& text, const Changes& changes = {}) {
    const JobCase job = run(text, changes);
    EXPECT_EQ(job.failure(), "no error") << text;
    return job.metric("iterations");
  }
};

struct RandomBox {
  std::vector<int> cells;
  std::string sides;
  Changes changes;
};

RandomBox random_box(std::mt19937& random, int axes, int longest) {
  RandomBox box;
  std::vector<double> spacing;
  for (int axis = 0; axis < axes; ++axis) {
    box.cells.push_back(1 + static_cast<int>(random() % (random() % 4 == 0 ? 4 : longest)));
    box.sides += std::array{"pp", "vv", "ff", "vf", "fv"}.at(random() % 5);
    spacing.push_back(std::array{1.0, 1.0, 1.3, 2.9}.at(random() % 4));
  }
  box.changes = {fmt::format("grid.spacing={}", spacing), "poisson.tolerance=1e-11",
                 fmt::format("poisson.absorption.constant={}", random() % 3 == 0 ? 0.3 : 0)};
  return box;
}

TEST_P(PoissonMethods, AllAgreeOnRandomBoxes) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 60; ++trial) {
    const int axes = 2 + trial % 2;
    const bool variable = trial % 3 == 0;
    RandomBox box = random_box(random, axes, axes == 2 ? 70 : 24);
    if (variable)
      box.changes.emplace_back("poisson.coefficient.formula=if(uniform() < 0.15, 0, 10^uniform()) + (x+y+z < 5)");
    box.changes.push_back(fmt::format("poisson.tile={}", 8 << random() % 3));
    box.changes.push_back(fmt::format("poisson.coarse_on_cpu={}", random() % 2 == 0));
    box.changes.push_back(fmt::format("poisson.cycle={}", random() % 2 == 0 ? "V" : "FULL"));
    const std::string text = poisson_box(box.cells, box.sides);
    std::vector<double> first;
    for (const std::string method : kMethods) {
      if ((axes == 3 && method.ends_with("STENCIL")) || (variable && method.ends_with("TRANSFORM"))) continue;
      box.changes.push_back(method);
      const JobCase job = run(text, box.changes);
      SCOPED_TRACE(fmt::format("{} {}", text, box.changes));
      EXPECT_EQ(job.failure(), "no error");
      if (first.empty()) first = job.field("phi");
      EXPECT_LT(relative_error(job.field("phi"), first), 1e-7);
    }
  }
}

// One cycle is far from converged, so it shows any difference in the fused passes, which are written twice.
TEST(PoissonPasses, OneCycleOnTheGpuIsThatOfTheCpu) {
  need_gpu();
  if (IsSkipped() || HasFailure()) return;
  std::mt19937 random(3);
  for (int trial = 0; trial < 40; ++trial) {
    RandomBox box = random_box(random, 2 + trial % 2, trial % 2 == 0 ? 400 : 90);
    if (box.sides[0] == 'p') box.cells[0] = 128;  // the two differ at the seam of an odd number of cells
    box.changes.insert(box.changes.end(),
                       {"poisson.max_iterations=1", trial % 4 < 2 ? "poisson.cycle=V" : "poisson.cycle=FULL"});
    const std::string text = poisson_box(box.cells, box.sides);
    const auto on = [&](DeviceKind device) { return JobCase({device}, text, box.changes).run().field("phi"); };
    EXPECT_LT(relative_error(on(DeviceKind::kGpu), on(DeviceKind::kCpu)), 1e-3)
        << text << fmt::format("{}", box.changes);
  }
}

TEST(PoissonPasses, GiveTheSameBitsInEveryVariantOnTheGpu) {
  need_gpu();
  if (IsSkipped() || HasFailure()) return;
  for (const std::vector<int>& cells : std::vector<std::vector<int>>{{4096, 6000}, {4095, 4097}, {360, 360, 360}}) {
    std::vector<double> by_default;
    for_each_variant([&](const std::string& name) {
      const std::vector<double> phi =
          JobCase({DeviceKind::kGpu}, poisson_box(cells, "ppvf"), {"poisson.max_iterations=2"}).run().field("phi");
      if (name.empty()) by_default = phi;
      EXPECT_TRUE(phi == by_default) << fmt::format("{} {}", cells, name);
    });
  }
}

TEST_P(PoissonMethods, MultigridCountsDoNotGrowWithTheGrid) {
  for (const char* sides : {"p", "v", "f", "vf"}) {
    const double small = iterations(poisson_box({64, 64}, sides));
    EXPECT_LE(small, 6);
    for (const std::vector<int>& cells : std::vector<std::vector<int>>{{1024, 1024}, {1021, 509}, {67, 61, 71}})
      EXPECT_LE(iterations(poisson_box(cells, sides)), small + 2) << fmt::format("{} {}", cells, sides);
  }
}

TEST_P(PoissonMethods, MultigridCopesWithContrastAndStretch) {
  for (const char* sides : {"p", "v", "vf"}) {
    for (const Changes& changes :
         std::vector<Changes>{{kInclusion},
                              {kCheckerboard},
                              {"poisson.coefficient.formula=1000^uniform()"},
                              {"grid.spacing=[16,1]"},
                              {"grid.spacing=[1,16]"},
                              // Grains near the one fixed wall, where softening every level would correct far too much.
                              {"grid.spacing=[0.00390625,0.0625]",
                               "poisson.coefficient.formula=if(sin(9*x)*sin(9*y) > 0.3, 1000, 1)"}}) {
      EXPECT_LE(iterations(poisson_box({256, 256}, sides), changes), 30) << sides << changes.back();
    }
  }
  EXPECT_LE(iterations(poisson_box({40, 40, 40}, "v"), {"grid.spacing=[1,16,16]"}), 15);
  EXPECT_LE(iterations(poisson_box({300, 200, 2}, "f")), 8);
}

TEST_P(PoissonMethods, FullMultigridReachesTheGridsAccuracyAtOnce) {
  const auto error = [](const Changes& more) {
    Changes changes = {"poisson.source.formula=-2*pi^2*sin(pi*x)*sin(pi*y)"};
    changes.insert(changes.end(), more.begin(), more.end());
    return run(poisson_box({256, 256}, "v"), changes).error("phi", "sin(pi*x)*sin(pi*y)");
  };
  const double of_the_grid = error({});
  EXPECT_LT(error({"poisson.max_iterations=1"}), 3 * of_the_grid);
  EXPECT_GT(error({"poisson.max_iterations=1", "poisson.cycle=V"}), 100 * of_the_grid);
}

TEST_P(PoissonMethods, TilesGainTheDerivedFactorOnEveryCycle) {
  for (const int tile : {8, 16, 32}) {
    const JobCase job = run(poisson_box({256, 256}, "p"), {kMethods[2], fmt::format("poisson.tile={}", tile)});
    EXPECT_LT(std::pow(job.last("relative_residual"), 1 / job.metric("iterations")), 0.05) << tile;
    EXPECT_EQ(job.metric("sweeps"), 2 * tile * job.metric("iterations"));
  }
}

TEST(PoissonTiles, TheCoarseStencilIsTheDerivedOne) {
  CpuBackend backend;
  const elliptic::Medium medium{.grid = {2, {128, 128, 1}, {}, {1, 1, 0}, {true, true, false}}};
  const auto a = elliptic::store_uniform<2>(backend, medium);
  for (const int tile : {8, 16, 32}) {
    const std::vector<double> all =
        elliptic::tiles::TileCycle(backend, medium, Subdomain(medium.grid), a.view, tile, false).stencils();
    const std::array expected = {-0.25, -0.5, -0.25, -0.5, 3.0, -0.5, -0.25, -0.5, -0.25};
    for (std::size_t i = 0; i < all.size(); ++i) ASSERT_NEAR(all[i], expected.at(9 * i / all.size()), 1e-12) << tile;
  }
}

TEST_P(PoissonMethods, ScalingChangesNoCount) {
  for (const std::string method : kMethods) {
    for (const std::string a : {"1", "if(x < 0.3, 50, 1)"}) {
      if (a != "1" && method.ends_with("TRANSFORM")) continue;
      const auto count = [&](double of_source, double of_coefficient, double of_length) {
        return iterations(poisson_box({50, 37}, "vf"),
                          {method, fmt::format("poisson.source.formula={}*normal()", of_source),
                           fmt::format("poisson.coefficient.formula={}*{}", of_coefficient,
                                       a == "1" ? a : fmt::format("if(x < 0.3*{}, 50, 1)", of_length)),
                           fmt::format("grid.spacing=[{0},{0}]", 0.02 * of_length)});
      };
      const double plain = count(1, 1, 1);
      for (const double scale : {1e-12, 1e12})
        EXPECT_THAT((std::array{count(scale, 1, 1), count(1, scale, 1), count(1, 1, scale)}), Each(plain)) << method;
    }
  }
}

TEST_P(PoissonMethods, AZeroSourceConvergesAtOnce) {
  for (const char* method : kMethods) {
    for (const char* sides : {"v", "p"}) {
      const JobCase job = run(poisson_box({20, 30}, sides), {method, "poisson.source.constant=0"});
      EXPECT_EQ(job.failure(), "no error");
      EXPECT_THAT(job.sink.series.at("relative_residual"), ElementsAre(0));
      EXPECT_EQ(job.error("phi", "0"), 0);
    }
  }
}

TEST_P(PoissonMethods, StagnationReportsTheRoundingFloorAndKeepsTheAnswer) {
  for (const char* method : kMethods) {
    const JobCase job = run(poisson_box({96, 96}, "v"),
                            {method, "poisson.tolerance=1e-16", "poisson.source.formula=-2*pi^2*sin(pi*x)*sin(pi*y)"});
    EXPECT_THAT(job.failure(), mentions("STAGNATED", "rounding floor", "e-13")) << method;
    EXPECT_LT(job.error("phi", "sin(pi*x)*sin(pi*y)"), 1e-4);
    EXPECT_EQ(std::ssize(job.sink.series_steps), job.metric("iterations") + 1);
  }
}

TEST_P(PoissonMethods, TheIterationLimitFailsByName) {
  const JobCase job = run(poisson_box({64, 64}, "f"), {kMethods[1], "poisson.max_iterations=3"});
  EXPECT_THAT(job.failure(), mentions("ITERATION_LIMIT", "limit of 3"));
  EXPECT_THAT(job.sink.series_steps, ElementsAre(0, 1, 2, 3));
}

TEST_P(PoissonMethods, SplittingASolveChangesNoBit) {
  for (const char* medium : {"poisson.coefficient.constant=1", kCheckerboard}) {
    const JobCase whole(GetParam(), poisson_box({131, 67}, "ppvf"), {medium});
    whole.solver->advance({});
    EXPECT_EQ(whole.field("phi"), run(poisson_box({131, 67}, "ppvf"), {medium}).field("phi"));
  }
}

INSTANTIATE_TEST_SUITE_P(, PoissonMethods, float64_targets(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sim::testing
