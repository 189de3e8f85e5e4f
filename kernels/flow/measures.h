#pragma once

// What is shown of a flow, on the cells.

#include "kernels/flow/pressure.h"

namespace sim::flow {

struct Measures {
  double squares = 0;  ///< the sum of u^2 + v^2, each a mean over its two faces
  double speed_squared = 0;
  double divergence = 0;
  double cells_per_time = 0;

  /// All but `squares` are the largest in any cell.
  SIM_HOST_DEVICE void merge(const Measures& other) {
    squares += other.squares;
    speed_squared = greater(speed_squared, other.speed_squared);
    divergence = greater(divergence, other.divergence);
    cells_per_time = greater(cells_per_time, other.cells_per_time);
  }
};

/// For reduce, over the cells. It also stores the velocity at their centres.
template <class Real>
struct Measure {
  static constexpr int kBytes = 4 * sizeof(Real);

  Layout layout;
  std::array<double, 2> per_length;
  Pair<Real> velocity;
  Pair<Real> centres;

  SIM_INLINE Measures operator()(std::int64_t cell) const {
    const auto i = static_cast<int>(cell % layout.cells[0]);
    const auto j = static_cast<int>(cell / layout.cells[0]);
    Measures measures{.divergence = std::abs(divergence(layout, per_length, velocity, i, j))};
    SIM_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      const double low = velocity[axis][layout.at(i, j)];
      const double high = velocity[axis][layout.at(i, j) + layout.stride(axis)];
      const double centre = (low + high) / 2;
      centres[axis][cell] = static_cast<Real>(centre);
      measures.squares += (low * low + high * high) / 2;
      measures.speed_squared += centre * centre;
      measures.cells_per_time += std::abs(centre) * per_length[axis];
    }
    return measures;
  }
};

/// Continues the pressures of the last two steps by `steps` past the later one.
template <class Real>
struct Extrapolate {
  static constexpr int kBytes = 2 * sizeof(double) + sizeof(Real);

  double steps;
  const double* earlier;
  const double* later;
  Real* out;

  SIM_INLINE void operator()(std::int64_t cell) const {
    out[cell] = static_cast<Real>(later[cell] + steps * (later[cell] - earlier[cell]));
  }
};

}  // namespace sim::flow
