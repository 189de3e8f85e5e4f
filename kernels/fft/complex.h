#pragma once

#include "kernels/core/portable.h"

namespace sim::fft {

/// Laid out as cuFFT's and FFTW's, and without the checks for infinity that slow std::complex.
template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re;
  Real im;

  [[nodiscard]] SIM_INLINE Complex conjugate() const { return {re, -im}; }

  SIM_INLINE friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  SIM_INLINE friend Complex operator*(Real a, Complex b) { return {a * b.re, a * b.im}; }
  SIM_INLINE friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
};

}  // namespace sim::fft
