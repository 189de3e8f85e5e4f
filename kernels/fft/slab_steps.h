#pragma once

// Bodies for the steps of a SlabTransform that one device's Transform does otherwise.

#include "kernels/fft/folding.h"
#include "kernels/field/cuboid.h"

namespace sim::fft {

/// A rank's modes as lines along the last axis. With walls they are real, so two neighbours are transformed as one
/// complex line; the steps of folding.h are linear in complex numbers, and so keep the two apart.
struct LastAxis {
  int lines;
  int length;

  [[nodiscard]] SIM_INLINE int pairs() const { return divide_up(lines, 2); }

  template <class Real>
  [[nodiscard]] SIM_INLINE Complex<Real> load(const Real* modes, int pair, int index) const {
    const Real* at = modes + (std::int64_t{index} * lines + 2 * std::int64_t{pair});
    return {at[0], 2 * pair + 1 < lines ? at[1] : 0};
  }

  template <class Real>
  SIM_INLINE void store(Real* modes, int pair, int index, Complex<Real> value) const {
    Real* at = modes + (std::int64_t{index} * lines + 2 * std::int64_t{pair});
    at[0] = value.re;
    if (2 * pair + 1 < lines) at[1] = value.im;
  }
};

/// Over (pair, index): between the values along the last axis and their folded, paired lines.
template <class Real, Direction kDirection>
struct FoldLines {
  static constexpr int kBytes = 4 * sizeof(Real);

  LastAxis last;
  Wave wave;
  Real* values;
  Complex<Real>* paired;

  SIM_INLINE void operator()(int pair, int index, int /*z*/) const {
    const Fold<Real, kDirection> fold{{last.length, 1, 1}, {wave}, nullptr, nullptr};
    const Real sign = fold.flips(0, index) ? -1 : 1;
    Complex<Real>& folded = paired[std::int64_t{fold.place(0, index)} * last.pairs() + pair];
    if constexpr (kDirection == Direction::kForward) {
      folded = sign * last.load(values, pair, index);
    } else {
      last.store(values, pair, index, sign * folded);
    }
  }
};

/// Over (pair, index): between the Fourier transforms of those lines and their coefficients.
template <class Real, Direction kDirection>
struct TurnLines {
  static constexpr int kBytes = 4 * sizeof(Real);

  LastAxis last;
  const Twiddle<Real>* twiddles;
  Real* coefficients;
  Complex<Real>* paired;

  SIM_INLINE void operator()(int pair, int index, int /*z*/) const {
    const auto at = [&](int place) { return paired + (std::int64_t{place} * last.pairs() + pair); };
    const auto& [forward, own, mirrored] = twiddles[index];
    const int other = mirror(index, last.length);
    if constexpr (kDirection == Direction::kForward) {
      last.store(coefficients, pair, index, forward * *at(index) + forward.conjugate() * *at(other));
    } else {
      *at(index) = own * last.load(coefficients, pair, index) + mirrored * last.load(coefficients, pair, other);
    }
  }
};

/// MakeHermitian, for a rank's share of the modes. `mirrors` holds the opposites, from any rank; its x starts with
/// Nyquist's pair at -2, if the share has that, and has the pair of kx = 0 at 0.
template <class Real>
struct MeetMirrors {
  static constexpr int kBytes = 6 * sizeof(Real);

  Cuboid share;
  Cuboid held;  ///< by `mirrors`
  bool y_is_cut;
  Real* mirrors;
  Real* modes;

  SIM_INLINE void operator()(int plane, int y, int z) const {
    const bool nyquist = held.first[0] + 2 * plane < 0;
    const int other_y = y_is_cut ? share.sides[1] - 1 - y : mirror(y, share.sides[1]);
    const Real* opposite = mirrors + index_in(held.sides, 2 * plane, other_y, mirror(z, share.sides[2]));
    Real* own = modes + index_in(share.sides, nyquist ? share.sides[0] - 2 : 0, y, z);
    own[0] = Real{0.5} * (own[0] + opposite[0]);
    own[1] = Real{0.5} * (own[1] - opposite[1]);
  }
};

}  // namespace sim::fft
