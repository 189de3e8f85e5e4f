#pragma once

// The model in one cell. Lengths are in cells. Each stencil has nine points and an error that is the same in all
// directions, or the grid would add to the crystal's anisotropy.

#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/core/unrolled.h"
#include "kernels/solidification/problem.h"

namespace sim::solidification {

/// The orientation of what no crystal has reached. It lies well below the others, so that pictures tell it from 0.
constexpr double kNoOrientation = -20;

template <class Real>
struct Pair {
  Real x;
  Real y;

  /// As complex numbers.
  SIM_INLINE Pair operator*(const Pair& other) const { return {x * other.x - y * other.y, x * other.y + y * other.x}; }
};

/// A cell's value, and those around it.
template <class Real>
struct Around {
  Real south_west, south, south_east, west, own, east, north_west, north, north_east;

  SIM_INLINE static Around of(const Real* cell, int row) {
    return {cell[-row - 1], cell[-row],    cell[-row + 1], cell[-1],     cell[0],
            cell[1],        cell[row - 1], cell[row],      cell[row + 1]};
  }

  template <class Function>
  [[nodiscard]] SIM_INLINE Real over_sides(const Function& f) const {
    return (f(west) + f(east)) + (f(south) + f(north));
  }
  template <class Function>
  [[nodiscard]] SIM_INLINE Real over_corners(const Function& f) const {
    return (f(south_west) + f(north_east)) + (f(north_west) + f(south_east));
  }

  [[nodiscard]] SIM_INLINE Real laplacian() const {
    const auto rise = [this](Real value) SIM_INLINED { return value - own; };
    return (4 * over_sides(rise) + over_corners(rise)) * Real{1.0 / 6};
  }
  /// The density whose variation is that Laplacian.
  [[nodiscard]] SIM_INLINE Real squared_gradient() const {
    const auto squared = [this](Real value) SIM_INLINED { return (value - own) * (value - own); };
    return (4 * over_sides(squared) + over_corners(squared)) * Real{1.0 / 12};
  }
  [[nodiscard]] SIM_INLINE Real along_x() const {
    return (4 * (east - west) + ((north_east - north_west) + (south_east - south_west))) * Real{1.0 / 12};
  }
  [[nodiscard]] SIM_INLINE Real along_y() const {
    return (4 * (north - south) + ((north_east - south_east) + (north_west - south_west))) * Real{1.0 / 12};
  }
};

/// The cosine and sine of an angle from -pi to pi. Unlike the library's, it is SIMD, and the same on every device.
template <class Real>
SIM_INLINE Pair<Real> direction_of(Real angle) {
  const Real small = angle / 16;
  Pair<Real> sum{1, 1};
  unrolled<5>([&](int term) SIM_INLINED {
    const int order = 10 - 2 * term;
    sum = {1 - small * small * sum.x * static_cast<Real>(1.0 / (order * (order - 1))),
           1 - small * small * sum.y * static_cast<Real>(1.0 / (order * (order + 1)))};
  });
  sum.y *= small;
  unrolled<4>([&](int /*doubling*/) SIM_INLINED { sum = sum * sum; });
  return sum;
}

template <class Real>
struct Anisotropy {
  Real factor;  ///< a
  Real slope;   ///< da / d(angle)
};

template <class Real>
struct Model {
  static constexpr Real kFullMisorientation = 15;  // in degrees; below it, a boundary is weaker in proportion

  explicit Model(const Problem& problem)
      : anisotropy(static_cast<Real>(problem.anisotropy)),
        symmetry(problem.symmetry),
        period(static_cast<Real>(problem.degrees_between_arms())),
        stiffness(static_cast<Real>(std::pow(problem.width / problem.spacing(), 2))),
        coupling(static_cast<Real>(problem.coupling)),
        boundary(static_cast<Real>(problem.boundary_density())) {}

  /// Where the phase has this gradient, in a grain that is turned so many degrees.
  [[nodiscard]] SIM_INLINE Anisotropy<Real> anisotropy_at(Pair<Real> gradient, Real degrees) const {
    const Real size = std::sqrt(gradient.x * gradient.x + gradient.y * gradient.y);
    const Real scale = size > 0 ? -1 / size : 0;
    Pair<Real> power{gradient.x * scale, gradient.y * scale};
    const Real angle = std::numbers::pi_v<Real> * (1 - greater(degrees, Real{0}) * symmetry * Real{1.0 / 180});
    Pair<Real> turned = direction_of(angle);  // minus the conjugate of the grain's direction, to the power `symmetry`
    static_assert(kMaxSymmetry < 16);
    unrolled<4>([&](int bit) SIM_INLINED {
      const bool set = (symmetry >> bit & 1) != 0;
      turned = turned * Pair<Real>{set ? power.x : 1, set ? power.y : 0};
      power = power * power;
    });
    return {1 - anisotropy * turned.x, anisotropy * symmetry * turned.y};
  }

  /// How much of a grain boundary lies along the cell: 1 for a straight one. The weights make its length the same along
  /// an axis and a diagonal.
  [[nodiscard]] SIM_INLINE Real boundary_share(const Around<Real>& degrees) const {
    const auto misfit = [&](Real other) SIM_INLINED {
      const Real apart = std::abs(other - degrees.own);
      return lesser(greater(lesser(apart, period - apart), Real{0}), kFullMisorientation);
    };
    constexpr auto kSide = static_cast<Real>((std::numbers::sqrt2 - 1) / kFullMisorientation);
    constexpr auto kCorner = static_cast<Real>((1 - std::numbers::sqrt2 / 2) / kFullMisorientation);
    return kSide * degrees.over_sides(misfit) + kCorner * degrees.over_corners(misfit);
  }

  /// The density of F, but for the gradient.
  [[nodiscard]] SIM_INLINE Real local_energy(Real phase, Real temperature, Real share) const {
    const Real squared = phase * phase;
    return squared * (squared / 4 - Real{0.5}) +
           coupling * temperature * phase * (1 + squared * (squared / 5 - Real{2.0 / 3})) +
           boundary * share * (1 + phase) * (1 + phase) / 4;
  }

  /// Minus its derivative.
  [[nodiscard]] SIM_INLINE Real local_force(Real phase, Real temperature, Real share) const {
    const Real interface = 1 - phase * phase;
    return (phase - coupling * temperature * interface) * interface - boundary * share * (1 + phase) / 2;
  }

  Real anisotropy;
  int symmetry;
  Real period;  ///< of orientations, in degrees
  Real stiffness;
  Real coupling;
  Real boundary;
};

/// The melt takes the orientation of its most solid neighbour, and the solid keeps its own.
template <class Real>
SIM_INLINE Real inherited(const Around<Real>& phase, const Around<Real>& degrees) {
  Real highest = phase.own;
  Real chosen = degrees.own;
  const auto consider = [&](Real value, Real its_degrees) SIM_INLINED {
    chosen = value > highest ? its_degrees : chosen;
    highest = greater(value, highest);
  };
  consider(phase.west, degrees.west);
  consider(phase.east, degrees.east);
  consider(phase.south, degrees.south);
  consider(phase.north, degrees.north);
  consider(phase.south_west, degrees.south_west);
  consider(phase.north_east, degrees.north_east);
  consider(phase.north_west, degrees.north_west);
  consider(phase.south_east, degrees.south_east);
  return phase.own < 0 ? chosen : degrees.own;
}

}  // namespace sim::solidification
