#pragma once

// The loops that carry atoms between the plan's places and the input's rows.

#include <cstdint>

#include "kernels/molecular/views.h"

namespace sim::molecular {

template <class Real>
struct ToRows {
  static constexpr int kBytes = 7 * sizeof(Real) + sizeof(int);

  const Vector<Real>* by_place;
  const int* row_at;
  Table<Real> table;

  SIM_INLINE void operator()(std::int64_t place) const { table.set(row_at[place], by_place[place]); }
};

template <class Real>
struct FromRows {
  static constexpr int kBytes = ToRows<Real>::kBytes;

  Vector<Real>* by_place;
  const int* row_at;
  Table<Real> table;

  SIM_INLINE void operator()(std::int64_t place) const { by_place[place] = table.at(row_at[place]); }
};

/// Wraps each atom into the box on its way, and counts its `turns` round the box if there is such a table.
template <class Real>
struct TakeOut {
  static constexpr int kBytes = 14 * sizeof(Real) + sizeof(int);
  static constexpr int kCost = 8;

  Atomwise<Real> atoms;
  Torus<Real> torus;
  Table<Real> position;
  Table<Real> velocity;
  Table<Real> turns;

  SIM_INLINE void operator()(std::int64_t place) const {
    const int row = atoms.row_at[place];
    Vector<Real> at = atoms.position[place];
    const Vector<Real> beyond = torus.wrap(at);
    position.set(row, at);
    velocity.set(row, atoms.velocity[place]);
    if (turns.values != nullptr) turns.set(row, turns.at(row) + beyond);
  }
};

template <class Real>
struct PutInPlace {
  static constexpr int kBytes = 18 * sizeof(Real) + 3 * sizeof(int);
  static constexpr int kCost = 8;

  Atomwise<Real> atoms;
  const int* rank_at;
  const int* row_of_rank;
  Table<Real> position;
  Table<Real> velocity;

  SIM_INLINE void operator()(std::int64_t place) const {
    const int row = atoms.row_at[place] = row_of_rank[rank_at[place]];
    atoms.listed_position[place] = atoms.position[place] = position.at(row);
    atoms.velocity[place] = velocity.at(row);
  }
};

/// Positions from `origin`: within the box or, if there are `turns`, unwrapped.
template <class Real>
struct ShowPositions {
  static constexpr int kBytes = ToRows<Real>::kBytes;

  Atomwise<Real> atoms;
  Torus<Real> torus;
  Vector<Real> origin;
  Table<Real> turns;
  Table<Real> shown;

  SIM_INLINE void operator()(std::int64_t place) const {
    const int row = atoms.row_at[place];
    Vector<Real> at = atoms.position[place];
    if (turns.values == nullptr) {
      torus.wrap(at);
    } else {
      const Vector<Real> round = turns.at(row);
      at = at + Vector<Real>{round.x * torus.sides[0], round.y * torus.sides[1], round.z * torus.sides[2]};
    }
    shown.set(row, origin + at);
  }
};

}  // namespace sim::molecular
