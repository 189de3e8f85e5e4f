#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/field/grid.h"

namespace sim::elliptic {

/// Point smoothers leave an error smooth only along the axes where cells are thinnest, so only those can be halved.
enum class Stretch : std::uint8_t { kEvenOut, kIgnore };

/// One of a sequence of ever coarser grids. Halving an axis joins cells 2i and 2i + 1; an odd last cell stays alone.
class Coarsening {
 public:
  Coarsening(const Grid& grid, Stretch stretch) : cells_(grid.cells), spacing_(grid.spacing), stretch_(stretch) {}

  [[nodiscard]] const Extent& cells() const { return cells_; }

  /// Whether the next grid halves the axis.
  [[nodiscard]] bool halves(int axis) const {
    double thinnest = HUGE_VAL;
    for (int other = 0; other < 3; ++other) {
      if (cells_.at(other) > 1) thinnest = std::min(thinnest, spacing_.at(other));
    }
    return cells_.at(axis) > 1 && (stretch_ == Stretch::kIgnore || spacing_.at(axis) < std::numbers::sqrt2 * thinnest);
  }

  [[nodiscard]] Coarsening next() const {
    Coarsening coarser = *this;
    for (int axis = 0; axis < 3; ++axis) {
      if (!halves(axis)) continue;
      coarser.cells_.at(axis) = divide_up(cells_.at(axis), 2);
      coarser.spacing_.at(axis) *= 2;
    }
    return coarser;
  }

 private:
  Extent cells_;
  std::array<double, 3> spacing_;
  Stretch stretch_;
};

}  // namespace sim::elliptic
