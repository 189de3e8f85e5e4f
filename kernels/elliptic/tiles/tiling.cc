#include "kernels/elliptic/tiles/tiling.h"

#include <cmath>

namespace sim::elliptic::tiles {
namespace {

Blend blend_at(const Medium& medium, int side, int axis, int index) {
  const int cells = medium.grid.cells.at(axis);
  const int count = divide_up(cells, side);
  const auto width = [&](int tile) { return std::min(side, cells - (tile + count) % count * side); };
  const int tile = index / side;
  const double offset = index % side + 0.5 - width(tile) / 2.0;
  const int direction = offset < 0 ? -1 : 1;
  if (!medium.grid.periodic.at(axis) && (tile + direction < 0 || tile + direction == count)) {
    const bool fixed = medium.fixed.at(2 * axis + (direction + 1) / 2);
    return {direction, fixed ? 1 - 2 * std::abs(offset) / width(tile) : 1, 0, 0, 0};
  }
  const double weight = 2 * std::abs(offset) / (width(tile) + width(tile + direction));
  return {direction, 1 - weight, weight, 0, 0};
}

}  // namespace

Extent TileShares::all() const {
  const Extent& cells = domain_.whole().cells;
  return {divide_up(cells[0], side_), divide_up(cells[1], side_), 1};
}

std::vector<Blend> TileShares::blends(const Medium& medium, int axis) const {
  const Cuboid tiles = held();
  const Window window = domain_.window();
  std::vector<Blend> blends(window.held.sides.at(axis));
  for (int index = 0; Blend & blend : blends) {
    blend = blend_at(medium, side_, axis, window.in_grid(axis, index));
    blend.own_tile = tile_at(axis, window.held.first.at(axis) + index++) - tiles.first.at(axis);
    blend.other_tile = image_of(blend.own_tile + blend.direction, tiles.sides.at(axis), /*periodic=*/true);
  }
  return blends;
}

Exchange TileShares::gathering(int values) const {
  const Cuboid whole = Cuboid{{}, all()}.with(2, 0, values);
  const auto has = [&](int rank) { return owned_by(rank).with(2, 0, values); };
  const auto needs = [&](int rank) { return std::vector(rank == 0 ? 1 : 0, whole); };
  return {domain_.ranks(), {whole.sides, has, needs, has(domain_.rank()), whole}, Precision::kFloat64};
}

Exchange TileShares::scattering() const {
  const Cuboid whole{{}, all()};
  const auto has = [&](int rank) { return rank == 0 ? whole : Cuboid(); };
  const auto needs = [&](int rank) { return std::vector{held_by(rank)}; };
  return {domain_.ranks(), {whole.sides, has, needs, whole, held()}, Precision::kFloat64};
}

Cuboid TileShares::owned_by(int rank) const {
  Cuboid tiles = domain_.own_of(rank);
  for (const int axis : {0, 1})
    tiles = tiles.with(axis, tiles.first.at(axis) / side_, divide_up(tiles.end(axis), side_));
  return tiles;
}

Cuboid TileShares::held_by(int rank) const {
  const Cuboid cells = domain_.partition().around(rank, domain_.halo());
  Cuboid tiles{{}, all()};
  for (const int axis : {0, 1}) {
    if (!domain_.partition().is_cut(axis)) continue;
    const int begin = tile_at(axis, cells.first.at(axis)) - 1;
    const int end = tile_at(axis, cells.end(axis) - 1) + 2;
    tiles =
        domain_.whole().periodic.at(axis) ? tiles.with(axis, begin, end) : tiles.overlap(tiles.with(axis, begin, end));
  }
  return tiles;
}

// Past the ends of a ring, tiles are counted on as cells are.
int TileShares::tile_at(int axis, int position) const {
  const int cells = domain_.whole().cells.at(axis);
  const int cell = image_of(position, cells, /*periodic=*/true);
  return cell / side_ + (position - cell) / cells * all().at(axis);
}

}  // namespace sim::elliptic::tiles
