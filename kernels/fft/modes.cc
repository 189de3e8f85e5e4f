#include "kernels/fft/modes.h"

#include <algorithm>
#include <cstdlib>
#include <numbers>

namespace sim::fft {

Basis basis_of(const Grid& grid) {
  Basis basis{};
  for (int axis = 0; axis < grid.dimensions; ++axis)
    basis.at(axis) = grid.periodic.at(axis) ? Wave::kPeriodic : Wave::kCosine;
  return basis;
}

Basis after_derivative(Basis basis, int axis) {
  Wave& wave = basis.at(axis);
  if (wave != Wave::kPeriodic) wave = wave == Wave::kCosine ? Wave::kSine : Wave::kCosine;
  return basis;
}

Modes::Modes(const Grid& grid) : grid_(grid), half_spectrum_(basis_of(grid) == Basis{}) {}

Extent Modes::extent() const {
  const auto [nx, ny, nz] = grid_.cells;
  return {half_spectrum_ ? 2 * (nx / 2 + 1) : nx, ny, nz};
}

std::int64_t Modes::half_waves(Wave wave, int axis, int index) const {
  const std::int64_t cells = grid_.cells.at(axis);
  if (wave != Wave::kPeriodic) return wave == Wave::kCosine ? index : cells - index;
  if (half_spectrum_ && axis == 0) return index - index % 2;
  return 2 * (index <= cells / 2 ? index : index - cells);
}

double Modes::wavenumber(Wave wave, int axis, int index) const {
  const auto count = static_cast<double>(half_waves(wave, axis, index));
  return count == 0 ? 0 : std::numbers::pi * count / grid_.length(axis);
}

double Modes::odd_wavenumber(Wave wave, int axis, int index) const {
  return half_waves(wave, axis, index) == grid_.cells.at(axis) ? 0 : wavenumber(wave, axis, index);
}

double Modes::share_of_highest(Wave wave, int axis, int index) const {
  return static_cast<double>(std::abs(half_waves(wave, axis, index))) / grid_.cells.at(axis);
}

double Modes::weight(Wave wave, int axis, int index) const {
  if (wave == Wave::kPeriodic && (!half_spectrum_ || axis != 0)) return 1;
  return half_waves(wave, axis, index) % grid_.cells.at(axis) == 0 ? 1 : 2;
}

bool has_large_factor(const Grid& grid) {
  // cuFFT has kernels for factors up to 127.
  return std::ranges::any_of(grid.cells, [](int side) {
    for (int factor = 2; factor <= 127; ++factor) {
      while (side % factor == 0) side /= factor;
    }
    return side > 1;
  });
}

int work_arrays(const Grid& grid) {
  if (has_large_factor(grid)) return 16;
  return count_of(grid.cells) / std::ranges::max(grid.cells) <= 16 ? 8 : 1;  // a few long lines are copied whole
}

}  // namespace sim::fft
