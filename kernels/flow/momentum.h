#pragma once

#include "kernels/flow/layout.h"

namespace sim::flow {

/// Over Layout::faces(): a stage of Runge-Kutta, out = start + step (rate(guess) + force - pressure_share gradient).
/// The rate is by central differences that neither make nor lose kinetic energy. They are in advective form, as in the
/// conservative one a guess's slight divergence would travel at twice the speed, and halve the stable step.
/// What it writes on the sides is for ImposeSides to replace.
template <class Real>
struct AdvanceMomentum {
  static constexpr int kBytes = 10 * sizeof(Real);

  Layout layout;
  std::array<Real, 2> advection;  ///< 1 / (4 spacing)
  std::array<Real, 2> diffusion;  ///< viscosity / spacing^2
  Real step;
  Real pressure_share;
  Pair<Real> start;
  Pair<Real> guess;
  Pair<Real> force;
  Pair<Real> gradient;
  Pair<Real> out;

  template <int kAxis>
  [[nodiscard]] SIM_INLINE Real advanced(std::int64_t at) const {
    constexpr int kOther = 1 - kAxis;
    const std::int64_t along = layout.stride(kAxis);
    const std::int64_t across = layout.stride(kOther);
    const Real* w = guess[kAxis] + at;
    const Real* other = guess[kOther] + at;
    // The rise of w across each side of its control volume.
    const Real ahead = w[along] - w[0];
    const Real behind = w[0] - w[-along];
    const Real above = w[across] - w[0];
    const Real below = w[0] - w[-across];
    const Real carried =
        advection[kAxis] * (ahead * (w[along] + w[0]) + behind * (w[0] + w[-along])) +
        advection[kOther] * (above * (other[across] + other[across - along]) + below * (other[0] + other[-along]));
    const Real friction = diffusion[kAxis] * (ahead - behind) + diffusion[kOther] * (above - below);
    return start[kAxis][at] + step * (friction - carried + force[kAxis][at] - pressure_share * gradient[kAxis][at]);
  }

  SIM_INLINE void operator()(int i, int j, int /*z*/) const {
    const std::int64_t at = layout.at(i, j);
    const Real u = advanced<0>(at);
    const Real v = advanced<1>(at);
    out[0][at] = u;
    out[1][at] = v;
  }
};

}  // namespace sim::flow
