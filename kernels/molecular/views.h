#pragma once

// What the kernels share.

#include <cstdint>
#include <limits>

#include "kernels/molecular/space.h"

namespace sim::molecular {

/// By place in the plan. Positions are from the box's corner, and are wrapped into it only when the lists are built.
template <class Real>
struct Atomwise {
  Vector<Real>* position;
  Vector<Real>* velocity;
  Vector<Real>* force;
  Vector<Real>* listed_position;
  int* row_at;  ///< in the input
};

/// An array of shape (atoms, 3), by the input's rows.
template <class Real>
struct Table {
  Real* values;

  [[nodiscard]] SIM_INLINE Vector<Real> at(std::int64_t row) const {
    return {values[3 * row], values[3 * row + 1], values[3 * row + 2]};
  }

  SIM_INLINE void set(std::int64_t row, const Vector<Real>& vector) const {
    values[3 * row] = vector.x;
    values[3 * row + 1] = vector.y;
    values[3 * row + 2] = vector.z;
  }
};

/// How the device tells the host to step in. Work that is queued after the drift of `halt_step` changes nothing.
struct Alarm {
  static constexpr int kNone = std::numeric_limits<int>::max();

  int halt_step = kNone;
  int stale_step = kNone;   ///< the first at which an atom was more than half the skin from where it was listed
  int runaway_row = kNone;  ///< the first of those that halted the run by their speed
};

}  // namespace sim::molecular
