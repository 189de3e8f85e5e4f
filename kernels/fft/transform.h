#pragma once

#include <array>
#include <memory>

#include "kernels/device/instruments.h"
#include "kernels/device/tabulate.h"
#include "kernels/fft/fft.h"
#include "kernels/fft/folding.h"
#include "kernels/fft/modes.h"
#include "kernels/field/cuboid.h"

namespace sim::fft {

/// Over the planes kx = 0 and, if there is one, Nyquist's: makes each mode the conjugate of its opposite.
template <class Real>
struct MakeHermitian {
  static constexpr int kBytes = 4 * sizeof(Real);

  Extent cells;
  Complex<Real>* modes;

  SIM_INLINE void operator()(int plane, int y, int z) const {
    const int x = plane * (cells[0] / 2);
    const std::int64_t own = index_in(half_spectrum(cells), x, y, z);
    const std::int64_t opposite = index_in(half_spectrum(cells), x, mirror(y, cells[1]), mirror(z, cells[2]));
    if (own > opposite) return;
    const Complex<Real> mean = Real{0.5} * (modes[own] + modes[opposite].conjugate());
    modes[opposite] = mean.conjugate();
    modes[own] = mean;
  }
};

/// Over the modes. A derivative pairs a real part with its imaginary part, or else an index with its mirror.
template <class Real>
struct Differentiate {
  static constexpr int kBytes = 2 * sizeof(Real);

  Extent extent;
  int axis;
  bool half_spectrum;
  Wave result;
  const Real* wavenumbers;  ///< odd ones, of the result's wave
  const Real* from;
  Real* to;
  bool from_mirrors = false;  ///< `from` holds the mirrors of a rank's share, which run the other way

  SIM_INLINE void operator()(int x, int y, int z) const {
    const auto along = [&](int which, int index) {
      if (which != axis) return index;
      return from_mirrors ? extent[which] - 1 - index : mirror(index, extent[which]);
    };
    const std::int64_t partner =
        half_spectrum ? index_in(extent, x ^ 1, y, z) : index_in(extent, along(0, x), along(1, y), along(2, z));
    const bool positive = half_spectrum ? x % 2 != 0 : result == Wave::kCosine;
    const Real wavenumber = wavenumbers[std::array{x, y, z}[axis]];
    to[index_in(extent, x, y, z)] = (positive ? wavenumber : -wavenumber) * from[partner];
  }
};

/// Between a grid's cells and the spectrum that modes.h describes, for any mix of periodic axes and walls.
/// Every array must have room for the modes, and an input is overwritten. There and back multiplies by the cell count.
template <class Real>
class AnyTransform {
 public:
  AnyTransform() = default;
  AnyTransform(const AnyTransform&) = delete;
  AnyTransform& operator=(const AnyTransform&) = delete;
  virtual ~AnyTransform() = default;

  virtual void forward(const Basis& basis, Real* values, Real* modes) = 0;
  virtual void inverse(const Basis& basis, Real* modes, Real* values) = 0;
  /// A half spectrum holds some modes twice. Rounding parts them, by an amount that the values do not show.
  virtual void make_hermitian(Real* modes) = 0;
  /// Gives the first derivative's modes, in after_derivative(basis, axis). It keeps its input.
  virtual void differentiate(const Basis& basis, int axis, Real* from, Real* to) = 0;
};

template <class Real>
Complex<Real>* as_complex(Real* modes) {
  return reinterpret_cast<Complex<Real>*>(modes);
}

/// What a transform looks up along each axis, for a `share` of the modes.
template <class Backend, class Real>
class AxisTables {
 public:
  AxisTables(Backend& backend, const Grid& grid, const Cuboid& share) {
    const Modes modes(grid);
    const Basis cosines = basis_of(grid);
    for (int axis = 0; axis < grid.dimensions; ++axis) {
      for (const Wave wave : {cosines[axis], after_derivative(cosines, axis)[axis]}) {
        wavenumbers_[axis][static_cast<int>(wave)] = tabulate<Real>(backend, share.sides[axis], [&](int index) {
          return static_cast<Real>(modes.odd_wavenumber(wave, axis, share.first[axis] + index));
        });
      }
      if (modes.is_half_spectrum()) continue;
      twiddles_[axis] = tabulate<Twiddle<Real>>(backend, grid.cells[axis], [&](int index) {
        return Twiddle<Real>::of(grid.periodic[axis], index, grid.cells[axis]);
      });
    }
  }

  [[nodiscard]] const Real* odd_wavenumbers(int axis, Wave wave) const {
    return wavenumbers_[axis][static_cast<int>(wave)].get();
  }
  /// Of the whole grid.
  [[nodiscard]] Twiddles<Real> twiddles() const { return {twiddles_[0].get(), twiddles_[1].get(), twiddles_[2].get()}; }

 private:
  std::array<std::array<BufferOf<Backend, Real>, 3>, 3> wavenumbers_;  // by axis and Wave
  std::array<BufferOf<Backend, Twiddle<Real>>, 3> twiddles_;
};

/// On one device.
template <class Backend, class Real>
class Transform final : public AnyTransform<Real> {
 public:
  /// Borrows the back end.
  Transform(Backend& backend, const Grid& grid) : Transform(backend, grid, make_fft<Real>(backend, grid.cells)) {}

  /// Only forward() and inverse() need the Fft.
  Transform(Backend& backend, const Grid& grid, std::unique_ptr<Fft<Real>> fft)
      : backend_(backend),
        cells_(grid.cells),
        modes_(grid),
        fft_(std::move(fft)),
        tables_(backend, grid, {{}, modes_.extent()}) {
    if (!modes_.is_half_spectrum())
      fourier_ = backend.template allocate<Complex<Real>>(count_of(half_spectrum(cells_)));
  }

  void forward(const Basis& basis, Real* values, Real* modes) override {
    const Timer timer("forward transform", least_bytes());
    if (modes_.is_half_spectrum()) return fft_->forward(values, as_complex(modes));
    backend_.for_each(cells_, Fold<Real, Direction::kForward>{cells_, basis, values, modes});
    fft_->forward(modes, fourier_.get());
    backend_.for_each(half_spectrum(cells_), ToCoefficients<Real>{cells_, tables_.twiddles(), fourier_.get(), modes});
  }

  void inverse(const Basis& basis, Real* modes, Real* values) override {
    const Timer timer("inverse transform", least_bytes());
    if (modes_.is_half_spectrum()) return fft_->inverse(as_complex(modes), values);
    backend_.for_each(half_spectrum(cells_), FromCoefficients<Real>{cells_, tables_.twiddles(), modes, fourier_.get()});
    fft_->inverse(fourier_.get(), modes);
    backend_.for_each(cells_, Fold<Real, Direction::kInverse>{cells_, basis, modes, values});
  }

  void make_hermitian(Real* modes) override {
    if (!modes_.is_half_spectrum()) return;
    backend_.for_each(Extent{2 - cells_[0] % 2, cells_[1], cells_[2]}, MakeHermitian<Real>{cells_, as_complex(modes)});
  }

  void differentiate(const Basis& basis, int axis, Real* from, Real* to) override {
    const Wave result = after_derivative(basis, axis)[axis];
    backend_.for_each(modes_.extent(), Differentiate<Real>{modes_.extent(), axis, modes_.is_half_spectrum(), result,
                                                           tables_.odd_wavenumbers(axis, result), from, to});
  }

 private:
  // The library reads and writes the array at least once.
  [[nodiscard]] double least_bytes() const { return 2.0 * sizeof(Real) * static_cast<double>(count_of(cells_)); }

  Backend& backend_;
  Extent cells_;
  Modes modes_;
  std::unique_ptr<Fft<Real>> fft_;
  AxisTables<Backend, Real> tables_;
  BufferOf<Backend, Complex<Real>> fourier_;
};

}  // namespace sim::fft
