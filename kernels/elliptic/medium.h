#pragma once

// The operator A u = -div(a grad u) + c u on a grid's cells, by finite volumes. A face couples its two cells by the
// harmonic mean of a over the spacing squared. A wall that fixes the value is half a cell away, and holds zero: what
// walls really hold belongs to the right-hand side.

#include <array>
#include <cstdint>

#include "kernels/ranks/subdomain.h"

namespace sim::elliptic {

/// A rank's cells, and the nodes made of them, are numbered in 32 bits.
constexpr std::int64_t kMaxCells = INT32_MAX;

SIM_INLINE int wrapped_before(int index, int count) { return (index == 0 ? count : index) - 1; }
SIM_INLINE int wrapped_after(int index, int count) { return index == count - 1 ? 0 : index + 1; }

/// A number for every cell, none negative. It borrows the values.
struct Coefficient {
  double constant = 0;
  const double* values = nullptr;  ///< in place of the constant

  SIM_INLINE double operator[](std::int64_t cell) const { return values != nullptr ? values[cell] : constant; }
};

struct Medium {
  Grid grid;
  std::array<bool, 6> fixed{};  ///< by side: whether it is a wall with a value
  Coefficient conductivity{1};  ///< a
  Coefficient absorption{};     ///< c

  [[nodiscard]] bool uniform() const { return conductivity.values == nullptr && absorption.values == nullptr; }

  /// As a rank's arrays have it. Any values must already be those of the subdomain.
  [[nodiscard]] Medium on(const Subdomain& domain) const {
    Medium local{domain.grid(), fixed, conductivity, absorption};
    for (int side = 0; side < 6; ++side) local.fixed.at(side) = fixed.at(side) && domain.ends_at(side);
    return local;
  }

  /// Whether it is uniform, and only a very weak absorption holds its level. Float32 could not resolve the mean then.
  [[nodiscard]] bool nearly_floats() const {
    if (!uniform() || absorption.constant == 0 || fixed != std::array<bool, 6>{}) return false;
    double longest = 0;
    for (int axis = 0; axis < grid.dimensions; ++axis) longest = greater(longest, grid.length(axis));
    return absorption.constant * longest * longest < 1e-2 * conductivity.constant;
  }

  /// The coupling of two cells that are neighbours along the axis.
  [[nodiscard]] SIM_INLINE double between(int axis, std::int64_t cell, std::int64_t other) const {
    const double least = lesser(conductivity[cell], conductivity[other]);
    const double most = greater(conductivity[cell], conductivity[other]);
    if (least == 0 || cell == other) return 0;
    return 2 * least / ((1 + least / most) * grid.spacing[axis] * grid.spacing[axis]);
  }

  /// The coupling of a cell to a side that it touches.
  [[nodiscard]] SIM_INLINE double to_side(int side, std::int64_t cell) const {
    return fixed[side] ? 2 * conductivity[cell] / (grid.spacing[side / 2] * grid.spacing[side / 2]) : 0;
  }

  /// The same to both walls of an axis, for a cell that is the `index`th along it.
  [[nodiscard]] SIM_INLINE double to_walls(int axis, int index, std::int64_t cell) const {
    return (index == 0 ? to_side(2 * axis, cell) : 0) +
           (index == grid.cells[axis] - 1 ? to_side(2 * axis + 1, cell) : 0);
  }

  /// The next cell along the axis, down (-1) or up (1), or -1 beyond a wall.
  [[nodiscard]] SIM_INLINE std::int64_t neighbour(std::array<int, 3> at, int axis, int direction) const {
    const int from = at[axis];
    at[axis] = direction < 0 ? wrapped_before(from, grid.cells[axis]) : wrapped_after(from, grid.cells[axis]);
    if (at[axis] != from + direction && !grid.periodic[axis]) return -1;
    return index_in(grid.cells, at[0], at[1], at[2]);
  }

  /// The coupling of a cell to the one before it along the axis; 0 at a wall.
  [[nodiscard]] SIM_INLINE double to_previous(const std::array<int, 3>& at, int axis) const {
    const std::int64_t other = neighbour(at, axis, -1);
    return other < 0 ? 0 : between(axis, index_in(grid.cells, at[0], at[1], at[2]), other);
  }

  /// The coupling of a cell to zero: by absorption, and through walls.
  [[nodiscard]] SIM_INLINE double to_ground(const std::array<int, 3>& at) const {
    const std::int64_t cell = index_in(grid.cells, at[0], at[1], at[2]);
    double sum = absorption[cell];
    for (int axis = 0; axis < grid.dimensions; ++axis) sum += to_walls(axis, at[axis], cell);
    return sum;
  }
};

}  // namespace sim::elliptic
