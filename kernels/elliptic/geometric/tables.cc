#include "kernels/elliptic/geometric/tables.h"

#include <algorithm>

#include "kernels/elliptic/coarsening.h"

namespace sim::elliptic::geometric {
namespace {

// One axis of one level. Lengths are in the finest grid's cells.
struct Axis {
  double length = 1;
  double width = 1;  // of all cells but the last
  int count = 1;
  bool periodic = false;
  std::array<bool, 2> fixed{};
  double strength = 0;  // the coupling of two of the finest cells

  [[nodiscard]] Axis halved() const { return {length, 2 * width, divide_up(count, 2), periodic, fixed, strength}; }
  [[nodiscard]] double width_of(int index) const { return std::min(width, length - index * width); }
  [[nodiscard]] double centre(int index) const { return index * width + width_of(index) / 2; }
  [[nodiscard]] bool contains(int index) const { return index >= 0 && index < count; }
  [[nodiscard]] int wrap(int index) const { return wrapped(index, count); }
  [[nodiscard]] bool beyond_wall(int index) const { return !periodic && !contains(index); }

  // From a cell's centre to the next value that is known, down (-1) or up (1). Infinite if there is none.
  [[nodiscard]] double reach(int index, int direction) const {
    if (beyond_wall(index + direction)) return fixed.at(direction > 0 ? 1 : 0) ? width_of(index) / 2 : HUGE_VAL;
    return count == 1 ? HUGE_VAL : (width_of(index) + width_of(wrap(index + direction))) / 2;
  }
};

Link link_of(const Axis& fine, const Axis& coarse, int index) {
  if (fine.beyond_wall(index)) return {};
  const int cell = fine.wrap(index);
  const int parent = coarse.width == fine.width ? cell : cell / 2;
  const double offset = fine.centre(cell) - coarse.centre(parent);
  const int direction = offset < 0 ? -1 : 1;
  const double weight = std::abs(offset) / coarse.reach(parent, direction);
  const bool at_wall = coarse.beyond_wall(parent + direction);
  const auto coupling = [&](int way) {
    return static_cast<float>(fine.strength / (fine.width_of(cell) * fine.reach(cell, way)));
  };
  return {.low = coupling(-1),
          .high = coupling(1),
          .share = cell == index ? static_cast<float>(fine.width_of(cell) / coarse.width_of(parent)) : 0,
          .cell = cell,
          .parent_weight = static_cast<float>(1 - weight),
          .other_weight = at_wall ? 0 : static_cast<float>(weight),
          .parent = parent,
          .other = at_wall ? parent : coarse.wrap(parent + direction)};
}

// Returns the place of index 0.
std::size_t append_links(const Axis& fine, const Axis& coarse, std::vector<Link>& links) {
  for (int index = -kGhosts; index < fine.count + kGhosts; ++index) links.push_back(link_of(fine, coarse, index));
  return links.size() - fine.count - kGhosts;
}

Axis axis_of(const Medium& medium, int along) {
  const Grid& grid = medium.grid;
  if (along >= grid.dimensions) return {};
  const int count = grid.cells.at(along);
  const int side = 2 * along;
  Axis axis{static_cast<double>(count),
            1,
            count,
            grid.periodic.at(along),
            {medium.fixed.at(side), medium.fixed.at(side + 1)}};
  if (count > 1 || axis.fixed[0] || axis.fixed[1])
    axis.strength = medium.conductivity.constant / (grid.spacing.at(along) * grid.spacing.at(along));
  return axis;
}

}  // namespace

Tables make_tables(const Medium& medium) {
  const Grid& grid = medium.grid;
  const std::array<int, 3> grid_axes = grid.dimensions == 3 ? std::array{0, 1, 2} : std::array{0, 2, 1};
  std::array<Axis, 3> axes;
  const double absorption = medium.nearly_floats() ? 0 : medium.absorption.constant;  // Iteration finds the mean
  double unit = absorption;
  for (int place = 0; place < 3; ++place) {
    axes.at(place) = axis_of(medium, grid_axes.at(place));
    unit = std::max(unit, axes.at(place).strength);
  }

  Tables tables{.unit = unit > 0 ? unit : 1, .levels = {}, .links = {}};
  tables.links.reserve(3 * (std::size_t{1024} + grid.cells[0] + grid.cells[1] + grid.cells[2]));
  for (Axis& axis : axes) axis.strength /= tables.unit;
  for (Coarsening coarsening(grid, Stretch::kEvenOut);; coarsening = coarsening.next()) {
    auto& [level, first_links] = tables.levels.emplace_back();
    level.absorption = static_cast<float>(absorption / tables.unit);
    bool regular = true;
    for (int place = 0; place < 3; ++place) {
      Axis& axis = axes.at(place);
      const bool halves = coarsening.halves(grid_axes.at(place));
      const Axis coarse = halves ? axis.halved() : axis;
      level.cells.at(place) = axis.count;
      level.shift.at(place) = halves ? 1 : 0;
      first_links.at(place) = append_links(axis, coarse, tables.links);
      level.couplings.at(place) = static_cast<float>(axis.strength / (axis.width * axis.width));
      if (grid_axes.at(place) < grid.dimensions)
        regular = regular && halves && coarse.count * coarse.width == axis.length;
      axis = coarse;
    }
    if (!regular) level.couplings = {};
    level.over_relaxation = kOverRelaxation.at(level.shift[0] + level.shift[1] + level.shift[2]);
    if (count_of(level.cells) == 1) return tables;
  }
}

}  // namespace sim::elliptic::geometric
