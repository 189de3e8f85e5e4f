#pragma once

#include <cstdint>
#include <memory>

#include "kernels/device/target.h"
#include "kernels/fft/complex.h"
#include "kernels/field/grid.h"

namespace sim::fft {

enum class Direction : std::uint8_t { kForward, kInverse };

/// The modes that are kept of a real array: those with kx >= 0.
SIM_INLINE Extent half_spectrum(const Extent& cells) { return {cells[0] / 2 + 1, cells[1], cells[2]}; }

/// The axes that an Fft is for. Along the others it is a batch.
enum class Axes : std::uint8_t { kAll, kXAndY, kZ };

/// Fourier transforms of a real box of any size, queued on a back end. One thread at a time.
///
/// They are unnormalised: there and back multiplies by the number of values transformed. Each may overwrite its input.
/// The bits depend on the device and the size alone, and not on timings or the number of threads.
template <class Real>
class Fft {
 public:
  Fft() = default;
  Fft(const Fft&) = delete;
  Fft& operator=(const Fft&) = delete;
  virtual ~Fft() = default;

  /// Unless it is for z alone.
  virtual void forward(Real* values, Complex<Real>* modes) = 0;
  virtual void inverse(Complex<Real>* modes, Real* values) = 0;

  /// If it is for z alone: every line of a half spectrum, in place.
  virtual void along_z(Direction direction, Complex<Real>* modes) = 0;
};

/// With FFTW, or with cuFFT. The result borrows the back end.
template <class Real>
std::unique_ptr<Fft<Real>> make_fft(CpuBackend& backend, const Extent& cells, Axes axes = Axes::kAll);
template <class Real>
std::unique_ptr<Fft<Real>> make_fft(CudaBackend& backend, const Extent& cells, Axes axes = Axes::kAll);

}  // namespace sim::fft
