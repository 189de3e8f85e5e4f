#pragma once

// Cosine, sine and Hartley transforms along any mix of axes, from one Fourier transform of the same size (Makhoul,
// 1980). Along a wall axis the cells are first folded: the even ones rising, then the odd ones falling, and negated for
// sines. A coefficient is then t V(k) + conj(t) V(-k) along each axis, where V is the Fourier transform.

#include <cmath>
#include <numbers>

#include "kernels/fft/fft.h"
#include "kernels/fft/modes.h"

namespace sim::fft {

SIM_INLINE int mirror(int index, int cells) { return index == 0 ? 0 : cells - index; }

template <class Real>
struct Twiddle {
  Complex<Real> forward;  ///< t
  Complex<Real> own;      ///< V(k) = own C(k) + mirrored C(-k)
  Complex<Real> mirrored;

  static Twiddle of(bool periodic, int index, int cells) {
    if (periodic) return {{0.5, 0.5}, {0.5, -0.5}, {0.5, 0.5}};
    const double angle = std::numbers::pi * index / (2.0 * cells);
    const auto cosine = static_cast<Real>(std::cos(angle));
    const auto sine = static_cast<Real>(std::sin(angle));
    return {{cosine / 2, -sine / 2}, {cosine, sine}, {sine, index == 0 ? 0 : -cosine}};
  }
};

/// By axis, and then index. An axis that is not transformed has none.
template <class Real>
using Twiddles = std::array<const Twiddle<Real>*, 3>;

/// Over the cells: copies them to their folded places, or back.
template <class Real, Direction kDirection>
struct Fold {
  static constexpr int kBytes = 2 * sizeof(Real);

  Extent cells;
  Basis basis;
  const Real* from;
  Real* to;

  SIM_INLINE void operator()(int x, int y, int z) const {
    const bool negate = (flips(0, x) != flips(1, y)) != flips(2, z);
    const std::int64_t plain = index_in(cells, x, y, z);
    const std::int64_t folded = index_in(cells, place(0, x), place(1, y), place(2, z));
    const Real value = from[kDirection == Direction::kForward ? plain : folded];
    to[kDirection == Direction::kForward ? folded : plain] = negate ? -value : value;
  }

  [[nodiscard]] SIM_INLINE bool flips(int axis, int index) const {
    return basis[axis] == Wave::kSine && index % 2 != 0;
  }
  [[nodiscard]] SIM_INLINE int place(int axis, int index) const {
    if (basis[axis] == Wave::kPeriodic) return index;
    return index % 2 == 0 ? index / 2 : cells[axis] - 1 - index / 2;
  }
};

/// Over the half spectrum: from it to the coefficients at kx and -kx.
template <class Real>
struct ToCoefficients {
  static constexpr int kBytes = 4 * sizeof(Real);

  Extent cells;
  Twiddles<Real> twiddles;
  const Complex<Real>* fourier;
  Real* coefficients;

  SIM_INLINE void operator()(int x, int y, int z) const {
    const Complex<Real> sum = combine(2, z, [&](int at_z) {
      return combine(1, y, [&](int at_y) { return fourier[index_in(half_spectrum(cells), x, at_y, at_z)]; });
    });
    coefficients[index_in(cells, x, y, z)] = 2 * (twiddles[0][x].forward * sum).re;
    if (const int other = mirror(x, cells[0]); other != x) {
      coefficients[index_in(cells, other, y, z)] = 2 * (twiddles[0][other].forward * sum.conjugate()).re;
    }
  }

  template <class At>
  [[nodiscard]] SIM_INLINE Complex<Real> combine(int axis, int index, const At& at) const {
    if (cells[axis] == 1 || twiddles[axis] == nullptr) return at(index);
    const Complex<Real> twiddle = twiddles[axis][index].forward;
    return twiddle * at(index) + twiddle.conjugate() * at(mirror(index, cells[axis]));
  }
};

/// Over the half spectrum: to it from the coefficients.
template <class Real>
struct FromCoefficients {
  static constexpr int kBytes = 4 * sizeof(Real);

  Extent cells;
  Twiddles<Real> twiddles;
  const Real* coefficients;
  Complex<Real>* fourier;

  SIM_INLINE void operator()(int x, int y, int z) const {
    const Twiddle<Real>& along_x = twiddles[0][x];
    fourier[index_in(half_spectrum(cells), x, y, z)] = combine(2, z, [&](int at_z) {
      return combine(1, y, [&](int at_y) {
        const Real* row = coefficients + index_in(cells, 0, at_y, at_z);
        return row[x] * along_x.own + row[mirror(x, cells[0])] * along_x.mirrored;
      });
    });
  }

  template <class At>
  [[nodiscard]] SIM_INLINE Complex<Real> combine(int axis, int index, const At& at) const {
    if (cells[axis] == 1 || twiddles[axis] == nullptr) return at(index);
    const Twiddle<Real>& twiddle = twiddles[axis][index];
    return twiddle.own * at(index) + twiddle.mirrored * at(mirror(index, cells[axis]));
  }
};

}  // namespace sim::fft
