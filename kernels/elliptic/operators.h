#pragma once

// A Medium's couplings, stored for speed. Every axis wraps around, with a coupling of zero across walls.

#include <array>

#include "kernels/device/sums.h"
#include "kernels/device/tabulate.h"
#include "kernels/elliptic/medium.h"

namespace sim::elliptic {

struct Around {
  double west, east, south, north, below, above;
};

/// A row of the matrix. Along z it is zero in two dimensions.
struct Stencil {
  double west, east, south, north, below, above;
  double ground;

  [[nodiscard]] SIM_INLINE double diagonal() const { return west + east + south + north + below + above + ground; }

  /// It takes differences first, so that a large smooth u costs no digits.
  template <int kAxes>
  [[nodiscard]] SIM_INLINE double times(double own, const Around& u) const {
    const double in_plane = ground * own + west * (own - u.west) + east * (own - u.east) + south * (own - u.south) +
                            north * (own - u.north);
    if constexpr (kAxes == 2) return in_plane;
    return in_plane + below * (own - u.below) + above * (own - u.above);
  }
};

/// Where a row of cells starts in memory, and the rows around it.
struct RowStarts {
  std::int64_t own, south, north, below, above;

  SIM_INLINE static RowStarts of(const Extent& cells, int y, int z) {
    return {index_in(cells, 0, y, z), index_in(cells, 0, wrapped_before(y, cells[1]), z),
            index_in(cells, 0, wrapped_after(y, cells[1]), z), index_in(cells, 0, y, wrapped_before(z, cells[2])),
            index_in(cells, 0, y, wrapped_after(z, cells[2]))};
  }
};

/// (A u) in one cell of an operator's row.
template <class Row>
SIM_INLINE double multiply(const Row& row, const double* u, int x, int left, int right) {
  constexpr bool kBox = Row::kDimensions == 3;
  const RowStarts& at = row.starts;
  return row.stencil(x, right).template times<Row::kDimensions>(
      u[at.own + x], {u[at.own + left], u[at.own + right], u[at.south + x], u[at.north + x], kBox ? u[at.below + x] : 0,
                      kBox ? u[at.above + x] : 0});
}

/// With constant coefficients, the couplings along an axis depend only on the index along it.
template <int kAxes>
struct UniformOperator {
  static constexpr int kBytes = 0;

  struct Row {
    static constexpr int kDimensions = kAxes;
    RowStarts starts;
    const double* west;
    const double* walls;
    Stencil across;

    [[nodiscard]] SIM_INLINE Stencil stencil(int x, int right) const {
      return {west[x], west[right], across.south, across.north, across.below, across.above, across.ground + walls[x]};
    }
  };

  Extent cells;
  double absorption;
  std::array<const double*, kAxes> to_previous;
  std::array<const double*, kAxes> to_walls;

  [[nodiscard]] SIM_INLINE Row row(int y, int z) const {
    Stencil across{0, 0, to_previous[1][y],          to_previous[1][wrapped_after(y, cells[1])],
                   0, 0, absorption + to_walls[1][y]};
    if constexpr (kAxes == 3) {
      across.below = to_previous[2][z];
      across.above = to_previous[2][wrapped_after(z, cells[2])];
      across.ground += to_walls[2][z];
    }
    return {RowStarts::of(cells, y, z), to_previous[0], to_walls[0], across};
  }
};

template <int kAxes>
struct VariableOperator {
  static constexpr int kBytes = (kAxes + 1) * sizeof(double);

  struct Row {
    static constexpr int kDimensions = kAxes;
    RowStarts starts;
    std::array<const double*, kAxes> to_previous;
    const double* to_ground;

    [[nodiscard]] SIM_INLINE Stencil stencil(int x, int right) const {
      const std::int64_t cell = starts.own + x;
      return {to_previous[0][cell],
              to_previous[0][starts.own + right],
              to_previous[1][cell],
              to_previous[1][starts.north + x],
              kAxes == 3 ? to_previous[kAxes - 1][cell] : 0,
              kAxes == 3 ? to_previous[kAxes - 1][starts.above + x] : 0,
              to_ground[cell]};
    }
  };

  Extent cells;
  std::array<const double*, kAxes> to_previous;
  const double* to_ground;

  [[nodiscard]] SIM_INLINE Row row(int y, int z) const { return {RowStarts::of(cells, y, z), to_previous, to_ground}; }
};

/// A Gauss-Seidel step's change to one cell, for A u = f. An insulator gets none.
template <class Row>
SIM_INLINE double relaxation(const Row& row, const double* f, const double* u, int x, int count) {
  const int right = wrapped_after(x, count);
  const double diagonal = row.stencil(x, right).diagonal();
  return diagonal > 0 ? (f[row.starts.own + x] - multiply(row, u, x, wrapped_before(x, count), right)) / diagonal : 0;
}

/// For sum_rows: stores q = A p, and sums p q and p r.
template <class Operator>
struct Product {
  static constexpr int kBytes = Operator::kBytes + 3 * sizeof(double);

  Operator a;
  const double* p;
  const double* r;
  double* q;

  SIM_INLINE auto operator()(int y, int z) const {
    return [row = a.row(y, z), p = p, r = r, q = q](int i, int left, int right) {
      const std::int64_t cell = row.starts.own + i;
      const double image = multiply(row, p, i, left, right);
      const Sums sums{p[cell] * image, p[cell] * r[cell]};
      q[cell] = image;
      return sums;
    };
  }
};

/// An operator with the memory that it reads.
template <class Backend, class Operator>
struct StoredOperator {
  Operator view{};
  std::vector<BufferOf<Backend, double>> memory;

  const double* keep(BufferOf<Backend, double> buffer) { return memory.emplace_back(std::move(buffer)).get(); }
};

template <int kAxes, class Backend>
StoredOperator<Backend, UniformOperator<kAxes>> store_uniform(Backend& backend, const Medium& medium) {
  StoredOperator<Backend, UniformOperator<kAxes>> stored;
  stored.view.cells = medium.grid.cells;
  stored.view.absorption = medium.absorption.constant;
  for (int axis = 0; axis < kAxes; ++axis) {
    const int count = medium.grid.cells.at(axis);
    stored.view.to_previous.at(axis) = stored.keep(tabulate<double>(backend, count, [&](int index) {
      std::array<int, 3> at{};
      at.at(axis) = index;
      return medium.to_previous(at, axis);
    }));
    stored.view.to_walls.at(axis) =
        stored.keep(tabulate<double>(backend, count, [&](int index) { return medium.to_walls(axis, index, 0); }));
  }
  return stored;
}

/// Over the cells: their couplings along an axis, or to the ground if the axis is -1.
struct StoreCouplings {
  Medium medium;
  int axis;
  double* out;

  SIM_INLINE void operator()(int x, int y, int z) const {
    out[index_in(medium.grid.cells, x, y, z)] =
        axis < 0 ? medium.to_ground({x, y, z}) : medium.to_previous({x, y, z}, axis);
  }
};

template <int kAxes, class Backend>
StoredOperator<Backend, VariableOperator<kAxes>> store_variable(Backend& backend, const Medium& medium) {
  StoredOperator<Backend, VariableOperator<kAxes>> stored;
  const auto store = [&](int axis) {
    auto buffer = backend.template allocate<double>(medium.grid.cell_count());
    backend.for_each(medium.grid.cells, StoreCouplings{medium, axis, buffer.get()});
    return stored.keep(std::move(buffer));
  };
  stored.view.cells = medium.grid.cells;
  stored.view.to_ground = store(-1);
  for (int axis = 0; axis < kAxes; ++axis) stored.view.to_previous.at(axis) = store(axis);
  return stored;
}

}  // namespace sim::elliptic
