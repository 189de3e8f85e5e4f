// The parts that ranks are made of.

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "kernels/elliptic/aggregation/hierarchy.h"
#include "kernels/ranks/exchange.h"
#include "kernels/ranks/spread_array.h"
#include "tests/support/devices.h"
#include "tests/support/thread_ranks.h"
#include "tests/support/values.h"

namespace sim::testing {
namespace {

Grid box_of(const Extent& cells, const std::array<bool, 3>& periodic = {true, true, true}) {
  return {cells[2] > 1 ? 3 : 2, cells, {}, {1, 1, 1}, periodic};
}

TEST(Blocks, HaveTheLeastSurface) {
  const auto blocks = [](const Extent& cells, int count, const CutsAllowed& allowed = {1, 1, 1}) {
    return blocks_of_least_surface(box_of(cells), count, allowed).value_or(Extent{});
  };
  EXPECT_EQ(blocks({512, 512, 512}, 3), (Extent{1, 1, 3}));
  EXPECT_EQ(blocks({512, 512, 512}, 4), (Extent{1, 1, 4})) << "a tie goes to the slabs";
  EXPECT_EQ(blocks({512, 512, 512}, 16), (Extent{1, 4, 4}));
  EXPECT_EQ(blocks({512, 512, 512}, 64), (Extent{4, 4, 4}));
  EXPECT_EQ(blocks({4096, 64, 64}, 8), (Extent{8, 1, 1}));
  EXPECT_EQ(blocks({4096, 64, 64}, 16, {0, 1, 1}), (Extent{1, 4, 4}));
  EXPECT_EQ(blocks({6, 6, 1}, 7), Extent{});
  EXPECT_EQ(blocks_of_least_surface(box_of({512, 512, 512}, {}), 8, {1, 1, 1}), (Extent{2, 2, 2}));
}

struct RandomCut {
  explicit RandomCut(std::mt19937& random) {
    for (int axis = 0; axis < 3; ++axis) {
      blocks.at(axis) = 1 + static_cast<int>(random() % (axis == 2 ? 2 : 3));
      grid.cells.at(axis) = 2 * blocks.at(axis) + static_cast<int>(random() % 9);
      grid.periodic.at(axis) = random() % 2 == 0;
    }
  }

  Grid grid{.dimensions = 3};
  Extent blocks{};
};

TEST(Blocks, CoverEachCellOnceHoweverTheyAreRegrouped) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const RandomCut cut(random);
    const Partition fine(cut.grid, cut.blocks, {2, 2, 2});
    for (const Partition& partition : {fine, fine.halved({1, 0, 1}), fine.halved({1, 1, 1}).regrouped(round % 5)}) {
      const Cuboid whole{{}, partition.cells()};
      std::int64_t cells = 0;
      for (int rank = 0; rank < partition.ranks(); ++rank) {
        const Cuboid own = partition.own(rank);
        cells += own.overlap(whole).count();
        for (std::int64_t index = 0; index < own.count(); ++index)
          ASSERT_EQ(partition.owner_of(own.position(index)), rank);
      }
      ASSERT_EQ(cells, whole.count());
    }
  }
}

class RankArrays : public OnTarget {};

// Each cell holds its own index, so a value shows where it has come from.
void check_halo_and_pieces(Ranks& ranks, const RandomCut& cut, int halo) {
  const Subdomain domain(cut.grid, Partition(cut.grid, cut.blocks, {1, 1, 1}), halo, &ranks);
  std::vector<double> whole(cut.grid.cell_count());
  std::iota(whole.begin(), whole.end(), 0);
  std::vector<double> expected(domain.count());
  std::vector<double> values(domain.count(), -1);
  for (std::int64_t index = 0; index < domain.count(); ++index) {
    Extent at = domain.held().position(index);
    const bool is_own = !domain.own().overlap({at, {1, 1, 1}}).empty();
    for (int axis = 0; axis < 3; ++axis) at.at(axis) = image_of(at.at(axis), cut.grid.cells.at(axis), true);
    expected[index] = static_cast<double>(index_in(cut.grid.cells, at[0], at[1], at[2]));
    if (is_own) values[index] = expected[index];
  }
  Carrier& carrier = ranks.carrier();
  const std::vector<double> own_only = values;
  const Carrier::Memory array = carrier.allocate(domain.count() * 8);
  const auto now_holds = [&] {
    carrier.download(array.get(), std::as_writable_bytes(std::span(values)));
    return values;
  };
  carrier.upload(std::as_bytes(std::span(own_only)), array.get());
  halo_exchange(domain, halo, Precision::kFloat64).run(array.get());
  EXPECT_EQ(now_holds(), expected);

  carrier.upload(std::as_bytes(std::span(own_only)), array.get());
  HostArray<double> source(cut.grid.shape(), whole);
  spread(source, domain, Precision::kFloat64, array.get());
  EXPECT_EQ(now_holds(), expected);

  const std::int64_t first = std::ssize(whole) / 5;
  std::vector<double> piece(whole.size() * 2 / 3);
  read_values(*collect(domain, source.info(), array.get()), first, std::span(piece));
  if (ranks.rank() != 0) return;
  EXPECT_THAT(piece, ::testing::ElementsAreArray(std::span(whole).subspan(first, piece.size())));
}

TEST_P(RankArrays, GetTheirHalosAndGoInAndOutByPieces) {
  std::mt19937 random(2);
  for (int round = 0; round < 20; ++round) {
    const RandomCut cut(random);
    if (count_of(cut.blocks) == 1) continue;
    on_ranks(static_cast<int>(count_of(cut.blocks)), GetParam().device,
             [&](Ranks& ranks) { check_halo_and_pieces(ranks, cut, 1 + round % 7); });
  }
}

INSTANTIATE_TEST_SUITE_P(, RankArrays, float64_targets(), ::testing::PrintToStringParamName());

// A cycle corrects the halo's cells too, and a level that is handed over keeps no values of other ranks.
TEST(RankAggregates, HaveOnlyTheirOwnNodesAsParents) {
  namespace aggregation = elliptic::aggregation;
  for (const int side : {32, 256}) {
    const Grid grid{.dimensions = 2, .cells = {side, side, 1}, .spacing = {1, 1, 1}};
    on_ranks(4, DeviceKind::kCpu, [&](Ranks& ranks) {
      const Subdomain domain(grid, Partition(grid, {2, 2, 1}, {2, 2, 2}), 4, &ranks);
      const elliptic::Medium medium = elliptic::Medium{grid}.on(domain);
      for (const aggregation::CoarseLevel& level : make_hierarchy(medium, domain, aggregation::kRobustRecipe)) {
        EXPECT_TRUE(std::ranges::all_of(level.family.parents, [&](int parent) { return parent < level.graph.size(); }));
      }
    });
  }
}

}  // namespace
}  // namespace sim::testing
