#pragma once

// How a spectrum lies in memory. It is always an array of real numbers, so that code for it is the same for all walls.
//
// If every axis is periodic, it is the half spectrum, with real and imaginary parts side by side along x. Otherwise it
// has the grid's shape, and along an axis of n cells and length L, index i holds the coefficient of
//
//     kPeriodic   cos(kx) + sin(kx)    k = 2 pi i / L, with i - n in place of i past the middle (Hartley's basis)
//     kCosine     cos(kx)              k = pi i / L
//     kSine       sin(kx)              k = pi (n - i) / L

#include <array>
#include <cstdint>

#include "kernels/field/grid.h"

namespace sim::fft {

enum class Wave : std::uint8_t {
  kPeriodic,
  kCosine,  ///< no slope at either wall
  kSine,    ///< zero at both walls
};

/// By axis. It is kPeriodic where the grid is, and on unused axes.
using Basis = std::array<Wave, 3>;

/// Periodic where the grid is, and of cosines elsewhere.
Basis basis_of(const Grid& grid);

/// The basis of a derivative along the axis.
Basis after_derivative(Basis basis, int axis);

class Modes {
 public:
  explicit Modes(const Grid& grid);

  [[nodiscard]] bool is_half_spectrum() const { return half_spectrum_; }
  [[nodiscard]] Extent extent() const;

  /// In radians a length; negative past the middle of a periodic axis.
  [[nodiscard]] double wavenumber(Wave wave, int axis, int index) const;
  /// The same for a first derivative, which is zero for the wave that changes sign from cell to cell.
  [[nodiscard]] double odd_wavenumber(Wave wave, int axis, int index) const;
  /// |wavenumber| as a share of the highest, pi / spacing.
  [[nodiscard]] double share_of_highest(Wave wave, int axis, int index) const;
  /// The mean of a field's square is the sum of its normalised coefficients' squares, times this for each axis.
  [[nodiscard]] double weight(Wave wave, int axis, int index) const;

 private:
  /// How many half waves fit along the axis.
  [[nodiscard]] std::int64_t half_waves(Wave wave, int axis, int index) const;

  Grid grid_;
  bool half_spectrum_;
};

/// About how many arrays of the grid's size the libraries use as work space.
int work_arrays(const Grid& grid);

/// Whether a side has a prime factor that makes its transform a padded convolution, which is several times as slow.
bool has_large_factor(const Grid& grid);

}  // namespace sim::fft
