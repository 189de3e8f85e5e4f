#pragma once

// What passes through the sides of the grid.

#include "kernels/device/sums.h"
#include "kernels/elliptic/medium.h"

namespace sim::poisson {

/// A side with what is given on it, for a rank whose cells touch it. Its faces are numbered as the cells of its
/// side_grid().
struct SideView {
  elliptic::Medium medium;
  int side;
  int layer;            ///< the index of the cells along it
  bool periodic;        ///< in the whole grid
  const double* given;  ///< values if the side is fixed, and otherwise fluxes; null for none

  [[nodiscard]] SIM_INLINE Extent extent() const {
    Extent faces = medium.grid.cells;
    faces[side / 2] = 1;
    return faces;
  }

  /// a times the outward derivative of phi, on the face of the cell at `at` that lies on this side.
  /// With a null phi, it is the part that does not depend on phi.
  [[nodiscard]] SIM_INLINE double inflow(std::array<int, 3> at, const double* phi) const {
    const Grid& grid = medium.grid;
    const int axis = side / 2;
    at[axis] = 0;
    const double value = given != nullptr ? given[index_in(extent(), at[0], at[1], at[2])] : 0;
    at[axis] = layer;
    const std::int64_t cell = index_in(grid.cells, at[0], at[1], at[2]);
    if (periodic) {
      const std::int64_t other = medium.neighbour(at, axis, side % 2 == 0 ? -1 : 1);
      return phi != nullptr ? medium.between(axis, cell, other) * grid.spacing[axis] * (phi[other] - phi[cell]) : 0;
    }
    if (!medium.fixed[side]) return medium.conductivity[cell] > 0 ? value : 0;
    return medium.to_side(side, cell) * grid.spacing[axis] * (value - (phi != nullptr ? phi[cell] : 0));
  }
};

/// Over a side's extent: adds its term to b.
struct FeedIn {
  SideView view;
  double* b;

  SIM_INLINE void operator()(int x, int y, int z) const {
    const Grid& grid = view.medium.grid;
    const int axis = view.side / 2;
    std::array<int, 3> at{x, y, z};
    at[axis] = view.layer;
    b[index_in(grid.cells, at[0], at[1], at[2])] += view.inflow(at, nullptr) / grid.spacing[axis];
  }
};

/// For reduce, over some `faces` of the side.
struct Inflow {
  SideView view;
  Cuboid faces;
  const double* phi;

  SIM_INLINE Sums operator()(std::int64_t face) const { return {view.inflow(faces.position(face), phi), 0}; }
};

/// For reduce, over the cells: a |grad phi|^2, where the only values are constants at the ends of one axis.
struct Dissipation {
  elliptic::Medium medium;
  int driven_axis;
  std::array<double, 2> values;
  const double* phi;

  SIM_INLINE Sums operator()(std::int64_t cell) const {
    const std::array<int, 3> at = medium.grid.position(cell);
    const auto through = [&](double coupling, double other) {
      return coupling * (phi[cell] - other) * (phi[cell] - other);
    };
    double sum = 0;
    for (int axis = 0; axis < medium.grid.dimensions; ++axis) {
      const std::int64_t before = medium.neighbour(at, axis, -1);
      if (before >= 0) sum += through(medium.between(axis, cell, before), phi[before]);
    }
    if (at[driven_axis] == 0) sum += through(medium.to_side(2 * driven_axis, cell), values[0]);
    if (at[driven_axis] == medium.grid.cells[driven_axis] - 1)
      sum += through(medium.to_side(2 * driven_axis + 1, cell), values[1]);
    return {sum, 0};
  }
};

}  // namespace sim::poisson
