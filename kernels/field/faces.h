#pragma once

// Grids whose "cells" are the faces of another, so that formulas and arrays work there too.

#include "kernels/field/grid.h"

namespace sim {

/// All the faces across an axis: face i is the low side of cell i, and there is one more.
inline Grid face_grid(Grid grid, int axis) {
  ++grid.cells.at(axis);
  grid.origin.at(axis) -= grid.spacing.at(axis) / 2;
  return grid;
}

/// The faces that make up a side.
inline Grid side_grid(Grid grid, int side) {
  const int axis = side / 2;
  if (side % 2 == 1) grid.origin.at(axis) += grid.length(axis);
  grid.cells.at(axis) = 1;
  grid.spacing.at(axis) = 0;
  return grid;
}

/// The value on a face, to second order, from values at the cells' centres.
SIM_INLINE double value_on_face(const Grid& grid, int axis, const double* centres, std::array<int, 3> face) {
  const int index = face[axis];
  const int last = grid.cells[axis] - 1;
  const auto centre = [&](int along) {
    face[axis] = along;
    return centres[index_in(grid.cells, face[0], face[1], face[2])];
  };
  if (index > 0 && index <= last) return (centre(index - 1) + centre(index)) / 2;
  if (grid.periodic[axis] || last == 0) return (centre(last) + centre(0)) / 2;
  return index == 0 ? 1.5 * centre(0) - 0.5 * centre(1) : 1.5 * centre(last) - 0.5 * centre(last - 1);
}

}  // namespace sim
