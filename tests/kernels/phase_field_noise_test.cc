// Thermal noise against equipartition.

#include <fmt/format.h>
#include <omp.h>

#include "tests/support/devices.h"
#include "tests/support/job_case.h"
#include "tests/support/spinodal.h"

namespace sim::testing {
namespace {

// In equilibrium, each cell has the variance kT / (f'' * cell volume).
constexpr const char* kWell = R"(
  time { step: 0.001 steps: 100000 }
  phase_field {
    free_energy: "2*u^2"
    field { name: "u" mobility { constant: 3 } noise { constant: 0.5 } initial { constant: 0 } }
    scheme: ETDRK2
  })";

class PhaseFieldNoise : public OnTarget {
 protected:
  // The mean square of the cells that `counts` picks, over a number of looks that lie `gap` steps apart.
  static double variance(const Changes& changes, int gap, const std::function<bool(std::size_t)>& counts = {}) {
    constexpr int kSettling = 8;
    constexpr int kLooks = 24;
    const JobCase run(GetParam(), kWell, changes);
    double sum = 0;
    int count = 0;
    for (int look = kSettling; look < kSettling + kLooks; ++look) {
      run.solver->advance({.step = std::int64_t{look} * gap});
      for (std::size_t cell = 0; const double value : run.field("u")) {
        if (counts && !counts(cell++)) continue;
        sum += value * value;
        ++count;
      }
    }
    return sum / count;
  }
};

TEST_P(PhaseFieldNoise, GivesEquipartitionOnTwoGrids) {
  for (const auto& [grid, volume] :
       {std::pair{"cells:[48,40] spacing:[1,1]", 1.0}, {"cells:[13,12,11] spacing:[0.5,0.25,2]", 0.25}}) {
    const double measured = variance({fmt::format("grid={{{}}}", grid), "time.step=0.01"}, 10);
    EXPECT_NEAR(measured * 4 * volume / 0.5, 1, 0.025) << grid;
  }
}

TEST_P(PhaseFieldNoise, GivesEquipartitionForAConservedFieldOnTwoGrids) {
  for (const double spacing : {1.0, 0.5}) {
    for (const char* periodic : {"true", "false"}) {
      const Changes changes = {
          fmt::format("grid={{cells:[32,31] spacing:[{0},{0}] periodic:[{1},{1}]}}", spacing, periodic),
          "phase_field.field.u.conserved=true", fmt::format("time.step={}", 0.001 * spacing * spacing)};
      EXPECT_NEAR(variance(changes, 30) * 4 * spacing * spacing / 0.5, 1, 0.04) << spacing << periodic;
    }
  }
}

TEST_P(PhaseFieldNoise, GivesEquipartitionWhateverTheMobility) {
  const Changes changes = {"grid={cells:[33,31] spacing:[1,1] periodic:[true,true]}",
                           "phase_field.field.u.conserved=true",
                           "phase_field.field.u.mobility.formula=2 + sin(2*pi*x/33)"};
  for (const bool fast_half : {true, false}) {
    const double measured = variance(changes, 30, [&](std::size_t cell) { return (cell % 33 < 16) == fast_half; });
    EXPECT_NEAR(measured * 4 / 0.5, 1, 0.05) << fast_half;
  }
}

TEST_P(PhaseFieldNoise, KeepsAConservedMean) {
  for (const char* noise : {"1e-4", "1e-4 * (1 + x)"}) {
    JobCase run(GetParam(), kSpinodal,
                {fmt::format("phase_field.field.c.noise.formula={}", noise), "grid.periodic=[true,false]"});
    run.run();
    EXPECT_NEAR(run.last("mean_c"), run.sink.series.at("mean_c").front(), by_precision(1e-7, 1e-15));
    EXPECT_TRUE(run.sink.warnings.empty());
  }
}

TEST_P(PhaseFieldNoise, IsFixedByTheSeedAlone) {
  const auto answer = [](const char* seed, DeviceKind device = GetParam().device) {
    return JobCase({device, GetParam().precision}, kSpinodal,
                   {"phase_field.field.c.noise.constant=1e-4", "phase_field.field.c.initial.constant=0.5",
                    "grid.cells=[131,90]", seed})
        .run()
        .field("c");
  };
  const std::vector<double> first = answer("seed=1");
  const int threads = omp_get_max_threads();
  omp_set_num_threads(3);
  EXPECT_EQ(answer("seed=1"), first);
  omp_set_num_threads(threads);
  EXPECT_GT(relative_error(answer("seed=2"), first), 0.02);
  EXPECT_LT(relative_error(answer("seed=1", DeviceKind::kCpu), first), by_precision(1e-5, 1e-13));
}

INSTANTIATE_TEST_SUITE_P(, PhaseFieldNoise, all_targets(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sim::testing
