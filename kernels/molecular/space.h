#pragma once

// Vectors, and the periodic box that atoms move in.

#include <array>
#include <cmath>
#include <type_traits>

#include "kernels/core/portable.h"

namespace sim::molecular {

using Triple = std::array<double, 3>;

/// Padded, so that one load fetches it.
template <class Real>
struct alignas(4 * sizeof(Real)) Vector {
  Real x;
  Real y;
  Real z;
  Real unused = 0;

  template <class Other>
  [[nodiscard]] SIM_INLINE static Vector of(const std::array<Other, 3>& parts) {
    return {static_cast<Real>(parts[0]), static_cast<Real>(parts[1]), static_cast<Real>(parts[2])};
  }

  [[nodiscard]] SIM_INLINE Vector operator+(const Vector& other) const {
    return {x + other.x, y + other.y, z + other.z};
  }
  [[nodiscard]] SIM_INLINE Vector operator-(const Vector& other) const {
    return {x - other.x, y - other.y, z - other.z};
  }
  [[nodiscard]] SIM_INLINE Vector operator*(Real factor) const { return {x * factor, y * factor, z * factor}; }
  [[nodiscard]] SIM_INLINE Real squared() const { return x * x + y * y + z * z; }
};

/// A box from 0 to its `sides`, which repeats along all three axes.
template <class Real>
struct Torus {
  std::array<Real, 3> sides;
  std::array<Real, 3> inverses;

  explicit Torus(const Triple& box)
      : sides{static_cast<Real>(box[0]), static_cast<Real>(box[1]), static_cast<Real>(box[2])},
        inverses{1 / sides[0], 1 / sides[1], 1 / sides[2]} {}

  /// From the nearest image of `from`, to `to`.
  [[nodiscard]] SIM_INLINE Vector<Real> between(const Vector<Real>& from, const Vector<Real>& to) const {
    return {shortest(to.x - from.x, 0), shortest(to.y - from.y, 1), shortest(to.z - from.z, 2)};
  }

  /// Moves a position into the box, and returns by how many sides it was beyond it.
  SIM_INLINE Vector<Real> wrap(Vector<Real>& at) const { return {wrap(at.x, 0), wrap(at.y, 1), wrap(at.z, 2)}; }

 private:
  // Adding this rounds to a whole number, several times faster than an instruction for rounding does on a GPU.
  static constexpr Real kRounder = std::is_same_v<Real, float> ? 0x1.8p23 : 0x1.8p52;

  [[nodiscard]] SIM_INLINE Real shortest(Real difference, int axis) const {
    const Real turns = multiply_add(difference, inverses[axis], kRounder) - kRounder;
    return multiply_add(-turns, sides[axis], difference);
  }

  SIM_INLINE Real wrap(Real& coordinate, int axis) const {
    if (coordinate >= 0 && coordinate < sides[axis]) return 0;
    const Real turns = std::floor(coordinate / sides[axis]);
    coordinate -= turns * sides[axis];
    if (coordinate >= 0 && coordinate < sides[axis]) return turns;
    // Rounding has left it on a side.
    const bool on_high_side = coordinate > 0;
    coordinate = 0;
    return on_high_side ? turns + 1 : turns;
  }
};

}  // namespace sim::molecular
