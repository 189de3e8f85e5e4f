#pragma once

// Between states by place, and arrays in the user's numbering.

#include <cstdint>

#include "kernels/euler/gas.h"
#include "kernels/euler/start.h"

namespace sim::euler {

template <class G>
struct LoadStart {
  G gas;
  const int* point_at;
  const Primitives* start;
  const double* volumes;
  typename G::State* states;
  typename G::Real* pace;

  SIM_INLINE void operator()(std::int64_t place) const {
    using Real = typename G::Real;
    const Primitives given = start[point_at[place]];
    states[place] =
        gas.state(static_cast<Real>(given.density), G::vector(given.velocity), static_cast<Real>(given.pressure));
    pace[place] = volumes[place] > 0 ? static_cast<Real>(1 / volumes[place]) : 0;
  }
};

/// The first `columns` values of a record for each place, as the rows of a table; or back.
template <class Record, class Real>
struct CopyRows {
  const int* point_at;
  Record* records;
  Real* table;
  int columns;
  bool from_table = false;

  SIM_INLINE void operator()(std::int64_t place) const {
    Real* values = reinterpret_cast<Real*>(records + place);
    Real* row = table + std::int64_t{point_at[place]} * columns;
    for (int column = 0; column < columns; ++column)
      (from_table ? values : row)[column] = (from_table ? row : values)[column];
  }
};

/// Density, pressure, Mach number and velocity, one after the other.
template <class G>
struct ShowFields {
  static constexpr int kValues = G::kAxes + 3;
  static constexpr int kBytes = sizeof(typename G::State) + kValues * sizeof(typename G::Real);

  const int* point_at;
  const typename G::State* states;
  std::int64_t points;
  typename G::Real* fields;

  SIM_INLINE void operator()(std::int64_t place) const {
    const typename G::State state = states[place];
    const std::int64_t point = point_at[place];
    fields[point] = state.density;
    fields[points + point] = state.pressure;
    fields[2 * points + point] = std::sqrt(G::dot(state.velocity, state.velocity)) / state.sound_speed;
    unrolled<G::kAxes>([&](int axis) { fields[3 * points + point * G::kAxes + axis] = state.velocity[axis]; });
  }
};

}  // namespace sim::euler
