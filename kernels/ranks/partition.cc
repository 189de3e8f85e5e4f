#include "kernels/ranks/partition.h"

#include <algorithm>
#include <limits>

namespace sim {
namespace {

double surface_of(const Grid& grid, const Extent& blocks) {
  double volume = 1;
  double share = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double side = static_cast<double>(grid.cells.at(axis)) / blocks.at(axis);
    const int neighbours = blocks.at(axis) == 2 && !grid.periodic.at(axis) ? 1 : 2;
    volume *= side;
    if (blocks.at(axis) > 1) share += neighbours / side;
  }
  return volume * share;
}

int thinnest_block(const std::vector<int>& edges) {
  int thinnest = std::numeric_limits<int>::max();
  for (std::size_t block = 0; block + 1 < edges.size(); ++block) {
    if (edges[block + 1] > edges[block]) thinnest = std::min(thinnest, edges[block + 1] - edges[block]);
  }
  return thinnest;
}

// Every second block that has cells gives them to the one before.
void join_neighbours(std::vector<int>& edges) {
  std::vector<int> starts = edges;
  starts.erase(std::ranges::unique(starts).begin(), starts.end());
  for (int& edge : edges) {
    const auto start = std::ranges::lower_bound(starts, edge);
    if ((start - starts.begin()) % 2 == 1 && edge != starts.back()) edge = start[1];
  }
}

}  // namespace

Extent most_blocks(const Grid& grid, const CutsAllowed& allowed) {
  Extent most{};
  for (int axis = 0; axis < 3; ++axis)
    most.at(axis) = allowed.at(axis) == 0 ? 1 : divide_up(grid.cells.at(axis), allowed.at(axis));
  return most;
}

std::optional<Extent> blocks_of_least_surface(const Grid& grid, int count, const CutsAllowed& allowed) {
  constexpr double kBeyondRounding = 1 - 1e-9;
  const Extent most = most_blocks(grid, allowed);
  std::optional<Extent> best;
  for (int x = 1; x <= std::min(count, most[0]); ++x) {
    for (int y = 1; count % x == 0 && y <= std::min(count / x, most[1]); ++y) {
      const Extent blocks{x, y, count / x / y};
      if (count_of(blocks) != count || blocks[2] > most[2]) continue;
      if (!best || surface_of(grid, blocks) < kBeyondRounding * surface_of(grid, *best)) best = blocks;
    }
  }
  return best;
}

Partition::Partition(const Grid& grid, const Extent& blocks, const CutsAllowed& allowed) : periodic_(grid.periodic) {
  const Extent units = most_blocks(grid, allowed);
  for (int axis = 0; axis < 3; ++axis) {
    for (std::int64_t block = 0; block < blocks.at(axis); ++block)
      edges_.at(axis).push_back(static_cast<int>(units.at(axis) * block / blocks.at(axis)) * allowed.at(axis));
    edges_.at(axis).push_back(grid.cells.at(axis));
  }
}

bool Partition::keeps_pairs(int axis) const {
  return std::ranges::all_of(edges_.at(axis), [&](int edge) { return edge % 2 == 0 || edge == cells().at(axis); });
}

bool Partition::cuts_an_odd_ring() const {
  return std::ranges::any_of(std::array{0, 1, 2},
                             [&](int axis) { return is_cut(axis) && periodic_.at(axis) && cells().at(axis) % 2 != 0; });
}

Cuboid Partition::own(int rank) const {
  const Extent block = Cuboid{{}, {blocks(0), blocks(1), blocks(2)}}.position(rank);
  Cuboid cuboid;
  for (int axis = 0; axis < 3; ++axis)
    cuboid = cuboid.with(axis, edges_.at(axis)[block.at(axis)], edges_.at(axis)[block.at(axis) + 1]);
  return cuboid;
}

Cuboid Partition::around(int rank, int depth) const {
  Cuboid cuboid = own(rank);
  for (int axis = 0; axis < 3 && !cuboid.empty(); ++axis) {
    if (!is_cut(axis)) continue;
    const int begin = cuboid.first.at(axis) - depth;
    const int end = cuboid.end(axis) + depth;
    cuboid = periodic_.at(axis) ? cuboid.with(axis, begin, end)
                                : cuboid.with(axis, std::max(begin, 0), std::min(end, cells().at(axis)));
  }
  return cuboid;
}

int Partition::owner_of(const Extent& position) const {
  int rank = 0;
  for (const int axis : {2, 1, 0}) {
    const std::vector<int>& edges = edges_.at(axis);
    const auto after = std::ranges::upper_bound(edges, image_of(position.at(axis), edges.back(), /*periodic=*/true));
    rank = rank * blocks(axis) + static_cast<int>(after - edges.begin()) - 1;
  }
  return rank;
}

int Partition::largest(int depth) const {
  int found = 0;
  for (int rank = 1; rank < ranks(); ++rank) {
    if (around(rank, depth).count() > around(found, depth).count()) found = rank;
  }
  return found;
}

Partition Partition::halved(const Extent& shift) const {
  Partition coarse = *this;
  for (int axis = 0; axis < 3; ++axis) {
    for (int& edge : coarse.edges_.at(axis)) edge = (edge + shift.at(axis)) >> shift.at(axis);
  }
  return coarse;
}

Partition Partition::regrouped(int least_side) const {
  Partition joined = *this;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<int>& edges = joined.edges_.at(axis);
    for (int& edge : edges) edge = std::min(edge + edge % 2, cells().at(axis));
    while (joined.is_cut(axis) && thinnest_block(edges) < least_side) join_neighbours(edges);
  }
  return joined;
}

std::vector<Cuboid> without(Cuboid outer, const Cuboid& inner) {
  if (outer.empty()) return {};
  const Cuboid hole = outer.overlap(inner);
  if (hole.empty()) return {outer};
  std::vector<Cuboid> rest;
  for (const int axis : {2, 1, 0}) {
    rest.push_back(outer.with(axis, outer.first.at(axis), hole.first.at(axis)));
    rest.push_back(outer.with(axis, hole.end(axis), outer.end(axis)));
    outer = outer.with(axis, hole.first.at(axis), hole.end(axis));
  }
  std::erase_if(rest, [](const Cuboid& piece) { return piece.empty(); });
  return rest;
}

}  // namespace sim
