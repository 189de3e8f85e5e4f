#include <gmock/gmock.h>
#include <omp.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "kernels/edges/cpu_loops.h"
#include "kernels/edges/part_sizes.h"
#include "kernels/edges/partition.h"
#include "tests/support/devices.h"
#include "tests/support/each_variant.h"
#include "tests/support/edge_loop.h"
#include "tests/support/failures.h"

namespace sim::testing {
namespace {

using edges::Partitioner;
using edges::Strategy;

constexpr std::array kStrategies = {Strategy::kAtomic, Strategy::kGather, Strategy::kReplicated,
                                    Strategy::kPartitioned};
constexpr std::array kPartitioners = {Partitioner::kMetis, Partitioner::kBlocks, Partitioner::kCoordinate};

// A tenth of its nodes are isolated. Its edges are mostly short; some repeat, are loops, or lead to a few hubs.
HostGraph awkward_graph(int nodes, int edge_count, int hubs, unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  std::vector<int> names(nodes);
  std::iota(names.begin(), names.end(), 0);
  std::ranges::shuffle(names, random);
  HostGraph graph{std::vector<std::array<double, 3>>(nodes), {}};
  for (int rank = 0; rank < nodes; ++rank) graph.positions[names[rank]] = {std::floor(rank / 3.0), 1.0 * below(2), 0};
  const int linked = nodes - nodes / 10;
  while (std::ssize(graph.edges) < edge_count) {
    const int first = below(linked);
    const int second = hubs > 0 && below(4) == 0 ? below(hubs) * (linked / hubs) : (first + below(12)) % linked;
    graph.edges.push_back(below(2) == 0 ? edges::Ends{names[first], names[second]}
                                        : edges::Ends{names[second], names[first]});
    if (below(10) == 0) graph.edges.push_back(graph.edges[below(static_cast<int>(graph.edges.size()))]);
  }
  return graph;
}

HostGraph square_lattice(int side) {
  HostGraph graph;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      graph.positions.push_back({1.0 * x, 1.0 * y, 0});
      if (x > 0) graph.edges.push_back({y * side + x - 1, y * side + x});
      if (y > 0) graph.edges.push_back({(y - 1) * side + x, y * side + x});
    }
  }
  return graph;
}

// Whole numbers add exactly in any order, and others only in the same order.
struct GraphSample {
  GraphSample(HostGraph given, bool whole)
      : graph(std::move(given)), values(graph.positions.size()), weights(graph.edges.size()) {
    std::mt19937 random(values.size());
    const auto draw = [&] { return static_cast<double>(random() % 100'000) / (whole ? 1 : 7); };
    for (Five<double>& row : values) std::ranges::generate(row, draw);
    std::ranges::generate(weights, draw);
  }

  [[nodiscard]] EdgeJob<Probe> job(const edges::Settings& settings = {}) const {
    return {graph, values, weights, settings};
  }

  HostGraph graph;
  std::vector<Five<double>> values;
  std::vector<double> weights;
};

class EdgeReduction : public OnTarget {
 protected:
  static EdgeOutcome<Probe> run(const EdgeJob<Probe>& job) {
    return dispatch(GetParam(), [&]<class Backend, class Real>() { return run_edge_job<Backend>(job); });
  }

  static void expect_all_equal_the_serial_loop(const GraphSample& sample, std::optional<int> parts) {
    const std::vector<Five<double>> expected = sum_serially(sample.job());
    for (const Strategy strategy : kStrategies) {
      for (const Partitioner partitioner : kPartitioners) {
        EXPECT_TRUE(run(sample.job({strategy, partitioner, parts, 5})).sums == expected)
            << "strategy " << static_cast<int>(strategy) << ", partitioner " << static_cast<int>(partitioner) << ", "
            << sample.values.size() << " nodes in " << parts.value_or(0) << " parts";
      }
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, EdgeReduction, float64_targets(), ::testing::PrintToStringParamName());

TEST_P(EdgeReduction, AddsToBothEndsOfATriangle) {
  const HostGraph graph{std::vector<std::array<double, 3>>(4), {{0, 1}, {1, 3}, {3, 0}}};
  const std::vector<Five<double>> values = {{10}, {20}, {30}, {40}};
  const std::vector<double> weights = {1, 2, 4};
  const std::vector<Five<double>> expected = {{2, -3, 60, 0, -3}, {2, 1, 50, 0, 1}, {}, {2, 2, 30, 0, 2}};
  for (const Strategy strategy : kStrategies)
    EXPECT_EQ(run({graph, values, weights, {strategy, Partitioner::kBlocks, 2}}).sums, expected);
}

TEST_P(EdgeReduction, EveryStrategyAndPartitionerEqualsASerialLoop) {
  for (unsigned seed = 1; seed <= 6; ++seed) {
    const int nodes = static_cast<int>(seed * seed * seed * 29);
    const GraphSample sample(awkward_graph(nodes, 5 * nodes, static_cast<int>(seed % 3), seed), true);
    expect_all_equal_the_serial_loop(sample, seed % 2 == 0 ? std::nullopt : std::optional(3 + 2 * seed));
  }
}

TEST_P(EdgeReduction, CopesWithOnePartOrOneForEachNodeOrNoEdges) {
  const GraphSample sample(awkward_graph(701, 3000, 2, 7), true);
  expect_all_equal_the_serial_loop(sample, 1);
  expect_all_equal_the_serial_loop(sample, 701);
  expect_all_equal_the_serial_loop({awkward_graph(100, 0, 0, 8), true}, 4);
  expect_all_equal_the_serial_loop({awkward_graph(1, 3, 0, 9), true}, std::nullopt);
}

TEST_P(EdgeReduction, GatherHasTheSerialLoopsBitsWithAnyPartsAndThreads) {
  const GraphSample sample(awkward_graph(5003, 30'000, 0, 10), false);
  const std::vector<Five<double>> expected = sum_serially(sample.job());
  const int threads = omp_get_max_threads();
  int staged = 0;
  for_each_variant([&](const std::string& variant) {
    for (const Partitioner partitioner : kPartitioners) {
      omp_set_num_threads(1 + static_cast<int>(partitioner));
      const EdgeOutcome<Probe> outcome = run(sample.job({Strategy::kGather, partitioner, 100}));
      EXPECT_TRUE(outcome.sums == expected) << variant << ", partitioner " << static_cast<int>(partitioner);
      staged += static_cast<int>(outcome.staged);
    }
  });
  omp_set_num_threads(threads);
  // The halo of a block of shuffled nodes is most of the graph, and not worth staging.
  EXPECT_EQ(staged, GetParam().device == DeviceKind::kGpu ? 2 : 0);
}

TEST_P(EdgeReduction, TakesAnySplitOfSharedMemoryAndCache) {
  const GraphSample sample(awkward_graph(3001, 9000, 0, 11), true);
  for (const int percent : {0, 100}) {
    for (const Strategy strategy : {Strategy::kGather, Strategy::kPartitioned})
      EXPECT_TRUE(run(sample.job({strategy, Partitioner::kCoordinate, 4, 1, percent})).sums ==
                  sum_serially(sample.job()));
  }
}

TEST_P(EdgeReduction, CountsTheCutEdgesOfALattice) {
  const GraphSample sample(square_lattice(32), true);
  const auto cut_by = [&](Partitioner partitioner) {
    return run(sample.job({Strategy::kPartitioned, partitioner, 16})).report.cut_edges;
  };
  EXPECT_EQ(cut_by(Partitioner::kBlocks), 15 * 32);
  EXPECT_EQ(cut_by(Partitioner::kCoordinate), 6 * 32);
  EXPECT_LT(cut_by(Partitioner::kMetis), 8 * 32);
}

std::vector<int> sizes_of_parts(const std::vector<int>& part_of) {
  std::vector<int> sizes(std::ranges::max(part_of) + 1);
  for (const int part : part_of) ++sizes[part];
  return sizes;
}

TEST(Partitions, ByCoordinateAreEvenWherePointsCoincide) {
  const std::vector<std::array<double, 3>> positions(20'003);
  EXPECT_THAT(sizes_of_parts(edges::partition_by_coordinate(positions, 10)),
              ::testing::AllOf(::testing::SizeIs(10), ::testing::Each(::testing::AnyOf(2000, 2001))));
}

TEST(Partitions, ByMetisAreCutFurtherUntilTheyFit) {
  const std::vector<int> sizes = sizes_of_parts(edges::partition_by_metis(1024, square_lattice(32).edges, 4, 100));
  EXPECT_THAT(sizes, ::testing::AllOf(::testing::SizeIs(12), ::testing::Each(::testing::Le(100))));
}

TEST(Partitions, ThatWouldNotFitSharedMemoryAreRefusedWithTheLeastNumber) {
  const auto choose = [](int parts) {
    return edges::choose_parts({.strategy = Strategy::kPartitioned, .parts = parts}, 10'000, {40, 40},
                               {true, 80, 40'000});
  };
  EXPECT_THAT(failure_of([&] { choose(9); }), mentions("reduction.parts: 9", "at least 10"));
  EXPECT_EQ(choose(10).most_nodes, 1000);
}

}  // namespace
}  // namespace sim::testing
