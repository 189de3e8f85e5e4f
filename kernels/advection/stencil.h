#pragma once

// One update of the cubic semi-Lagrangian scheme, for both devices: the bicubic through the 4 x 4 cells around the
// point that the flow comes from. It is written over the 5 x 5 cells centred on the target, so that either direction of
// flow uses the same code, with zero weight on the far downwind row and column.

#include <cmath>

#include "kernels/core/portable.h"

namespace sim::advection {

/// Of the cells at -2..2 along one axis.
template <class Real>
struct Weights {
  Real at[5];
};

/// For a signed Courant number c. With k = c(1 - c^2)/6 the update is
/// f - c (f[1] - f[-1])/2 + c^2 (f[1] - 2f + f[-1])/2 + k (the third difference on the upwind side).
template <class Real>
SIM_INLINE Weights<Real> cubic_weights(Real c) {
  // The weights must sum to exactly 1: they are the same at every step, so in float32 an excess of one rounding would
  // grow to 1e-4 in a thousand steps. Adding and removing kShift rounds to a fixed point, where the sums are exact.
  constexpr Real kShift = 0.75;
  constexpr Real kHalf = 0.5;
  const Real m = greater<Real>(multiply_add<Real>(-c, c, 1), 0);  // keeps k's sign that of c, if |c| rounds past 1
  const Real k = multiply_add<Real>(m * (Real{1} / 6), c, kShift) - kShift;
  const Real shifted_even = multiply_add<Real>(2, std::abs(k), multiply_add<Real>(m, -kHalf, kHalf + kShift));
  const Real even = shifted_even - kShift;
  const Real behind = (shifted_even + multiply_add<Real>(c, kHalf, k)) - kShift;
  return {{lesser<Real>(-k, 0), behind, multiply_add<Real>(-2, even, 1) + std::abs(k),
           multiply_add<Real>(2, even, -behind), lesser<Real>(k, 0)}};
}

/// The cells from First up to End of the five along an axis, outside which every weight is zero.
template <int First, int End>
struct Taps {};

template <class X, class Y>
struct Footprint {};

/// Which signs of velocity occur in a group of cells.
struct Directions {
  bool right;
  bool left;
  bool up;
  bool down;
};

template <class Use>
SIM_INLINE void with_taps(bool forward, bool backward, const Use& use) {
  if (forward && backward) {
    use(Taps<0, 5>{});
  } else {
    backward ? use(Taps<1, 5>{}) : use(Taps<0, 4>{});
  }
}

/// Calls `use` with the smallest footprint that serves the group: 20 operations an update where it flows one way
/// along each axis, and up to 30 elsewhere.
template <class Use>
SIM_INLINE void with_footprint(Directions flow, const Use& use) {
  with_taps(flow.right, flow.left,
            [&]<class X>(X) { with_taps(flow.up, flow.down, [&]<class Y>(Y) { use(Footprint<X, Y>{}); }); });
}

/// `ink(i, j)` is the cell in column i and row j of the 5 x 5. Every footprint that serves gives the same bits, except
/// for the sign of a zero, which `settle_zero` removes.
template <int FirstX, int EndX, int FirstY, int EndY, class Real, class Ink>
SIM_INLINE Real interpolate(Footprint<Taps<FirstX, EndX>, Taps<FirstY, EndY>> /*footprint*/, const Weights<Real>& x,
                            const Weights<Real>& y, const Ink& ink) {
  Real total = 0;
  SIM_UNROLL
  for (int j = FirstY; j < EndY; ++j) {
    Real row = 0;
    SIM_UNROLL
    for (int i = FirstX; i < EndX; ++i) row = multiply_add(x.at[i], ink(i, j), row);
    total = multiply_add(y.at[j], row, total);
  }
  return total;
}

template <class Real>
SIM_INLINE Real settle_zero(Real value) {
  return value + Real{0};
}

}  // namespace sim::advection
