#include "kernels/elliptic/geometric/shares.h"

#include <algorithm>
#include <climits>

namespace sim::elliptic::geometric {
namespace {

// A level's axes are x, rows and planes; in two dimensions, y is the last.
Extent in_grid_order(const Extent& by_place, int dimensions) {
  return dimensions == 3 ? by_place : Extent{by_place[0], by_place[2], by_place[1]};
}

Cuboid halved(Cuboid fine, const Extent& shift) {
  for (int axis = 0; axis < 3; ++axis) {
    fine.first.at(axis) >>= shift.at(axis);
    fine.sides.at(axis) = (fine.sides.at(axis) + shift.at(axis)) >> shift.at(axis);
  }
  return fine;
}

// One axis of a level that is cut.
struct CutAxis {
  const Link* links;  // the whole level's
  int cells;
  int shift;
  int first;  // of the rank's arrays
  int count;

  // Past the ends of the arrays there is a false wall.
  [[nodiscard]] Link link_at(int index) const {
    if (index < 0 || index >= count) return {};
    const int cell = image_of(first + index, cells, /*periodic=*/true);
    const int turns = (first + index - cell) / cells;
    const int coarse_cells = (cells + shift) >> shift;
    const int last = ((count + shift) >> shift) - 1;
    Link link = links[cell];
    int direction = link.other - link.parent;
    if (std::abs(direction) > 1) direction = direction > 0 ? -1 : 1;  // around a ring
    const int parent = link.parent + turns * coarse_cells - (first >> shift);
    link.cell = index;
    link.parent = std::clamp(parent, 0, last);
    link.other = std::clamp(parent + direction, 0, last);
    if (turns != 0) link.share = 0;
    return link;
  }
};

void append_level(const Tables& whole, const LevelTables& of_whole, const Subdomain& share, Tables& tables) {
  LevelTables& own = tables.levels.emplace_back(of_whole);
  const Extent axes = in_grid_order({0, 1, 2}, share.whole().dimensions);
  for (int place = 0; place < 3; ++place) {
    const int axis = axes.at(place);
    const CutAxis cut{&whole.links[of_whole.first_links.at(place)], of_whole.level.cells.at(place),
                      of_whole.level.shift.at(place), share.held().first.at(axis), share.held().sides.at(axis)};
    own.level.cells.at(place) = cut.count;
    own.first_links.at(place) = tables.links.size() + kGhosts;
    for (int index = -kGhosts; index < cut.count + kGhosts; ++index)
      tables.links.push_back(share.partition().is_cut(axis) ? cut.link_at(index) : cut.links[index]);
  }
}

Crossing crossing_of(const Subdomain& fine, const Partition& next, const Extent& shift) {
  const Partition halves = fine.partition().halved(shift);
  const auto of_pass = [&](int rank) { return halved(fine.partition().around(rank, fine.halo()), shift); };
  const auto of_next = [&](int rank) { return next.around(rank, fine.halo()); };
  const Demand down{.cells = next.cells(),
                    .has = [&](int rank) { return halves.own(rank); },
                    .needs = [&](int rank) { return std::vector{of_next(rank)}; },
                    .from = of_pass(fine.rank()),
                    .to = of_next(fine.rank())};
  const Demand up{.cells = next.cells(),
                  .has = [&](int rank) { return next.own(rank); },
                  .needs = [&](int rank) { return std::vector{of_pass(rank)}; },
                  .from = down.to,
                  .to = down.from};
  return {halo_exchange(fine, fine.halo(), Precision::kFloat32),
          {fine.ranks(), down, Precision::kFloat32},
          {fine.ranks(), up, Precision::kFloat32},
          fine.partition().cuts_an_odd_ring()};
}

}  // namespace

Shares shares_of(const Tables& whole, const Subdomain& domain) {
  if (!domain.is_split()) return {whole, {}};
  Shares shares{{.unit = whole.unit, .levels = {}, .links = {}}, {}};
  Grid grid = domain.whole();
  const int least_side = grid.dimensions == 3 ? 16 : 64;  // below it, a pass is mostly halo and waiting
  Partition partition = domain.partition();
  for (const LevelTables& level : whole.levels) {
    if (partition.own(domain.rank()).empty()) break;
    grid.cells = partition.cells();
    const Subdomain share(grid, partition, domain.halo(), &domain.ranks());
    append_level(whole, level, share, shares.tables);
    const Extent shift = in_grid_order(level.level.shift, grid.dimensions);
    partition = partition.halved(shift);
    partition = partition.regrouped(count_of(partition.cells()) <= kSmallCells ? INT_MAX : least_side);
    if (share.is_split()) shares.crossings.push_back(crossing_of(share, partition, shift));
  }
  return shares;
}

}  // namespace sim::elliptic::geometric
