#include <gmock/gmock.h>
#include <omp.h>

#include <numbers>
#include <random>

#include "kernels/device/cpu_backend.h"
#include "kernels/molecular/cells.h"
#include "tests/support/atom_case.h"
#include "tests/support/devices.h"
#include "tests/support/failures.h"

namespace sim::testing {
namespace {

constexpr const char* kAtRest = "time { step: 0.005 steps: 0 } molecular_dynamics { cutoff: 2.5 }";
constexpr const char* kHotCrystal = R"(
  time { step: 0.005 steps: 40 } output { series_every: 10 }
  molecular_dynamics { atoms { fcc { cells: [7, 4, 4] density: 0.8442 temperature: 4 } } cutoff: 2.5 })";

std::vector<Changes> every_reduction() {
  std::vector<Changes> all;
  for (const std::string strategy : {"GATHER", "ATOMIC", "REPLICATED", "PARTITIONED"}) {
    for (const std::string partitioner : {"BLOCKS", "COORDINATE", "METIS"})
      all.push_back({"reduction.strategy=" + strategy, "reduction.partitioner=" + partitioner});
  }
  return all;
}

// A shaken lattice with gaps, in no order, that lies across the box's corner and partly in other images of the box.
// Its coordinates are exact in float32.
AtomCase scattered_atoms(std::array<double, 3> box, std::array<int, 3> sites, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::array<double, 3>> points;
  for (int site = 0; site < sites[0] * sites[1] * sites[2]; ++site) {
    const std::array index = {site % sites[0], site / sites[0] % sites[1], site / sites[0] / sites[1]};
    if (site > 0 && random() % 8 == 0) continue;
    auto& point = points.emplace_back();
    for (int axis = 0; axis < 3; ++axis)
      point[axis] = 1.125 * (index[axis] - 2) + static_cast<double>(random() % 256) / 1024 + box[axis] * (site % 3);
  }
  std::ranges::shuffle(points, random);
  AtomCase atoms{box, {}};
  for (const auto& point : points) atoms.position.insert(atoms.position.end(), point.begin(), point.end());
  return atoms;
}

class AtomPairs : public OnTarget {
 protected:
  static double rounding() { return by_precision(2e-5, 1e-13); }

  static void expect_all_pairs(const AtomCase& atoms, const Changes& changes, double reach = 2.9) {
    const bool shifted = std::ranges::count(changes, "molecular_dynamics.potential=FORCE_SHIFTED") > 0;
    const AllPairs expected(atoms, 2.5, shifted);
    const JobCase job = atoms.job(GetParam(), kAtRest, changes);
    SCOPED_TRACE(::testing::PrintToString(changes) + ::testing::PrintToString(atoms.box));
    EXPECT_LT(relative_error(job.field("force"), expected.force), rounding());
    EXPECT_NEAR(job.metric("pair_energy"), expected.energy, rounding() * job.metric("atoms"));
    EXPECT_NEAR(job.metric("virial"), expected.virial, 10 * rounding() * job.metric("atoms"));
    std::array<double, 2> pairs{};
    atoms.for_each_pair(reach + 1e-4, [&](auto, auto, const auto&, double r) { ++pairs[r < reach ? 0 : 1]; });
    EXPECT_NEAR(job.metric("edges"), pairs[0] + pairs[1] / 2, pairs[1] / 2);
  }
};

INSTANTIATE_TEST_SUITE_P(, AtomPairs, all_targets(), ::testing::PrintToStringParamName());

TEST_P(AtomPairs, OfTwoAtomsAcrossASideFollowTheFormula) {
  const AtomCase two{{8, 8, 8}, {0.25, 1, 1, 7.25, 1, 1}};
  const auto job = [&](const char* potential) {
    return two.job(GetParam(), kAtRest, {std::string("molecular_dynamics.potential=") + potential});
  };
  EXPECT_LT(relative_error(job("TRUNCATED").field("force"), {24, 0, 0, -24, 0, 0}), rounding());
  EXPECT_NEAR(job("TRUNCATED").metric("pair_energy"), 0, rounding());
  EXPECT_NEAR(job("TRUNCATED").run().last("pressure"), 24.0 / (3 * 512), rounding());
  EXPECT_NEAR(job("ENERGY_SHIFTED").metric("pair_energy"), 0.016316891136, rounding());
  EXPECT_NEAR(job("ENERGY_SHIFTED").metric("virial"), 24, 24 * rounding());
  EXPECT_NEAR(job("FORCE_SHIFTED").metric("virial"), 24 + 0.0389994774528, 24 * rounding());
  EXPECT_NEAR(job("FORCE_SHIFTED").metric("pair_energy"), 0.016316891136 + 1.5 * 0.0389994774528, rounding());
}

TEST_P(AtomPairs, OfEveryStrategyAndPartitionerAreAllPairs) {
  const AtomCase atoms = scattered_atoms({12.375, 9, 6.75}, {11, 8, 6}, 1);
  for (Changes changes : every_reduction()) {
    expect_all_pairs(atoms, changes);
    changes.insert(changes.end(), {"reduction.parts=7", "molecular_dynamics.potential=FORCE_SHIFTED"});
    expect_all_pairs(atoms, changes);
  }
}

TEST_P(AtomPairs, AreFoundInBoxesOfAnyShape) {
  std::mt19937 random(2);
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::array<int, 3> sites{};
    std::array<double, 3> box{};
    for (int axis = 0; axis < 3; ++axis) {
      sites[axis] = 1 + static_cast<int>(random() % 9);
      const std::array<double, 5> empty = {0, 0, 2.5, 40, 4000};
      box[axis] = std::max(1.125 * sites[axis], 5.0) + empty[random() % empty.size()];
    }
    const double skin = 0.5 * (seed % 4) * (seed % 4);
    expect_all_pairs(scattered_atoms(box, sites, seed), {"molecular_dynamics.skin=" + std::to_string(skin)},
                     2.5 + skin);
  }
}

TEST(AtomCells, DoNotPileUpADiluteLattice) {
  CpuBackend backend;
  for (const int side : {15, 16, 17, 32, 33, 34}) {
    std::vector<double> positions;
    for (int site = 0; site < side * side * side; ++site) {
      for (const int index : {site % side, site / side % side, site / side / side}) positions.push_back(100.0 * index);
    }
    const double length = 100.0 * side;
    molecular::Cells cells(backend, {length, length, length}, 2.9, side * side * side);
    const molecular::CellView view = cells.sort(positions.data());
    int tested = 0;
    view.for_each_run(view.spot(0), [&](int first, int end) { tested += end - first; });
    EXPECT_THAT(tested, ::testing::AllOf(::testing::Ge(1), ::testing::Lt(200))) << side;
  }
}

TEST_P(AtomPairs, AreFoundWhereALatticeWouldPileUp) {
  AtomCase atoms{{512, 512, 512}, {}};
  for (int site = 0; site < 1024; ++site) {
    for (const int index : {site / 2 % 8, site / 16 % 8, site / 128})
      atoms.position.push_back(64 * index - site % 2 * 0.75);
  }
  expect_all_pairs(atoms, {});
}

TEST_P(AtomPairs, OfACrystalGiveItsLatticeSum) {
  // With nearest neighbours 1 apart, u = 2 (A12 - A6), by the sums of Lennard-Jones and Ingham.
  JobCase job(GetParam(), R"(time { step: 0.005 steps: 0 } molecular_dynamics {
    atoms { fcc { cells: [10, 10, 10] density: 1.4142135623730951 } } cutoff: 7.03 tail_correction: true })");
  EXPECT_NEAR(job.run().last("potential_energy"), 2 * (12.13188 - 14.45392), 1e-3);
  EXPECT_NEAR(job.last("pressure"), std::numbers::sqrt2 * (8 * 12.13188 - 4 * 14.45392), 3e-3);
}

TEST_P(AtomPairs, AreNotMissedWhileAtomsMove) {
  for (const Changes& changes : every_reduction()) {
    JobCase job(GetParam(), kHotCrystal, changes);
    job.run();
    const AtomCase moved{std::get<molecular::Problem>(job.model()).atoms.box, job.field("position")};
    // One missed pair would add 0.039, or 2e-4 of the largest force.
    EXPECT_LT(relative_error(job.field("force"), AllPairs(moved, 2.5, false).force), by_precision(5e-5, 1e-12));
    EXPECT_GE(job.metric("list_builds"), 5);
    EXPECT_LT(job.metric("list_builds"), 12);
  }
}

TEST_P(AtomPairs, WithGatherGiveTheSameBitsWithAnyPartsThreadsAndPauses) {
  const Changes warm = {"molecular_dynamics.thermostat.temperature=4"};
  JobCase expected(GetParam(), kHotCrystal, warm);
  expected.run();
  const int threads = omp_get_max_threads();
  for (int index = 1; const std::string partitioner : {"BLOCKS", "COORDINATE", "METIS"}) {
    omp_set_num_threads(index);
    JobCase job(GetParam(), kHotCrystal, {warm[0], "reduction.partitioner=" + partitioner, "reduction.parts=5"});
    while (!job.solver->finished())
      job.solver->advance({.step = job.solver->now().step + std::int64_t{index} * index * index});
    for (const char* name : {"position", "velocity", "force", "rdf"}) EXPECT_EQ(job.field(name), expected.field(name));
    EXPECT_EQ(job.run().last("total_energy"), expected.last("total_energy"));
    ++index;
  }
  omp_set_num_threads(threads);
}

TEST_P(AtomPairs, AreListedEverySoManyStepsIfAskedWithAWarningOfMisses) {
  JobCase often(GetParam(), kHotCrystal, {"molecular_dynamics.rebuild_every=3"});
  EXPECT_EQ(often.run().metric("list_builds"), 1 + 40 / 3);
  EXPECT_THAT(often.sink.warnings, ::testing::IsEmpty());
  JobCase never(GetParam(), kHotCrystal, {"molecular_dynamics.rebuild_every=1000"});
  EXPECT_EQ(never.run().metric("list_builds"), 1);
  EXPECT_THAT(never.sink.warnings, ::testing::ElementsAre(mentions("half the skin", "rebuild_every")));
}

TEST_P(AtomPairs, AreCutAlikeByEveryStrategy) {
  const AtomCase atoms = scattered_atoms({36, 5.625, 5.625}, {32, 5, 5}, 3);
  const auto cut_by = [&](const std::string& strategy, const char* partitioner) {
    const Changes changes = {"reduction.strategy=" + strategy, partitioner, "reduction.parts=2"};
    return atoms.job(GetParam(), kAtRest, changes).metric("cut_edge_share");
  };
  // Two planes across a length of 36 cut the share 2 |x| / 36 of pairs, where the mean |x| is near 3/8 of the reach.
  const double share = cut_by("GATHER", "reduction.partitioner=COORDINATE");
  EXPECT_NEAR(share, 2 * 0.375 * 2.9 / 36, 0.01);
  for (const std::string strategy : {"ATOMIC", "PARTITIONED"})
    EXPECT_EQ(cut_by(strategy, "reduction.partitioner=COORDINATE"), share);
}

TEST_P(AtomPairs, GiveTheRadialDistributionOfAllPairs) {
  const AtomCase atoms = scattered_atoms({11.25, 9, 13.5}, {10, 8, 12}, 4);
  constexpr double kWidth = 4.321 / 37;
  const double count = static_cast<double>(atoms.position.size()) / 3;
  std::vector<double> expected(37);
  atoms.for_each_pair(4.321, [&](auto, auto, const auto&, double r) {
    const double bin = std::floor(r / kWidth);
    const double shell = 4 * std::numbers::pi / 3 * std::pow(kWidth, 3) * (std::pow(bin + 1, 3) - std::pow(bin, 3));
    expected.at(static_cast<int>(bin)) += 2 * 11.25 * 9 * 13.5 / (count * (count - 1) * shell);
  });
  const Changes bins = {"molecular_dynamics.rdf.bins=37", "molecular_dynamics.rdf.range=4.321"};
  EXPECT_LT(relative_error(atoms.job(GetParam(), kAtRest, bins).field("rdf"), expected), by_precision(1e-7, 1e-12));
}

TEST_P(AtomPairs, AreAveragedOverTheSamplesAskedFor) {
  std::vector<double> mean(200);
  JobCase single(GetParam(), kHotCrystal);
  for (const int step : {9, 22, 35}) {
    single.solver->advance({.step = step});
    std::ranges::transform(mean, single.field("rdf"), mean.begin(), [](double sum, double g) { return sum + g / 3; });
  }
  JobCase job(GetParam(), kHotCrystal, {"molecular_dynamics.rdf.every=13", "molecular_dynamics.rdf.from_step=9"});
  EXPECT_LT(relative_error(job.run().field("rdf"), mean), by_precision(1e-6, 1e-14));
}

TEST_P(AtomPairs, ThatOverlapAreRefusedByTheirIds) {
  const AtomCase atoms{{8, 8, 8}, {4, 4, 4, 0.1, 1, 1, 7.8, 1, 1}, {}, {5, 17, 230}};
  EXPECT_THAT(failure_of([&] { (void)atoms.job(GetParam(), kAtRest, {"time.steps=1"}); }),
              mentions("INVALID_INPUT", "atoms 17 and 230 overlap", "0.3 apart"));
  EXPECT_GT(atoms.job(GetParam(), kAtRest).metric("pair_energy"), 1e6);
  const AtomCase heap{{800, 800, 800}, std::vector<double>(600'000, 1.0)};
  EXPECT_THAT(failure_of([&] { (void)heap.job(GetParam(), kAtRest); }), mentions("atoms 1 and 2 overlap", "0 apart"));
}

}  // namespace
}  // namespace sim::testing
