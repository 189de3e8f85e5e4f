#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "kernels/solidification/plane.h"

namespace sim::solidification {

/// Puts a nucleus into the state, with the profile of an interface at rest. For a loop over its box().
template <class Real>
class Stamp {
 public:
  /// One that appears during the run gives off its latent heat, and leaves any solid its orientation.
  enum class When : std::uint8_t { kAtTheStart, kLater };

  Stamp(const Problem& problem, Plane plane, State<Real> state, const Nucleus& nucleus, When when)
      : plane_(plane),
        state_(state),
        radius_(nucleus.radius / problem.spacing()),
        thickness_(std::numbers::sqrt2 * problem.width / problem.spacing()),
        degrees_(static_cast<Real>(nucleus.degrees)),
        later_(when == When::kLater) {
    for (int axis = 0; axis < 2; ++axis) {
      const double cells = problem.grid.cells.at(axis);
      const double centre = centre_.at(axis) =
          (nucleus.centre.at(axis) - problem.grid.origin.at(axis)) / problem.spacing();
      const double reach = radius_ + kReach * thickness_;
      const double least = plane.periodic.at(axis) ? std::round(centre - cells / 2) : 0;
      const double first = std::clamp(std::floor(centre - reach), least, least + cells - 1);
      first_.at(axis) = static_cast<int>(first);
      box_.at(axis) = static_cast<int>(std::clamp(std::ceil(centre + reach), first + 1, least + cells) - first);
    }
  }

  [[nodiscard]] Extent box() const { return box_; }
  /// The cell that holds its centre.
  [[nodiscard]] std::int64_t middle() const {
    return plane_.cell(static_cast<int>(centre_[0]), static_cast<int>(centre_[1]));
  }

  SIM_INLINE void operator()(int column, int row, int /*z*/) const {
    const int x = first_[0] + column;
    const int y = first_[1] + row;
    const double dx = x + 0.5 - centre_[0];
    const double dy = y + 0.5 - centre_[1];
    const double outside = (std::sqrt(dx * dx + dy * dy) - radius_) / thickness_;
    const std::int64_t cell = plane_.cell(x, y);
    const Real before = state_.phase[cell];
    const Real phase = outside < kReach ? static_cast<Real>(-std::tanh(outside)) : before;
    if (!(phase > before)) return;
    state_.phase[cell] = phase;
    if (!later_ || before < 0) state_.orientation[cell] = degrees_;
    if (later_) state_.temperature[cell] += (phase - before) / 2;
    lower_atomically(plane_.untouched_at(x, y), 0);
  }

 private:
  static constexpr double kReach = 10;  // in thicknesses, where the profile is within 5e-9 of the melt

  Plane plane_;
  State<Real> state_;
  double radius_;  // lengths are in cells
  double thickness_;
  Real degrees_;
  bool later_;
  std::array<double, 2> centre_{};
  std::array<int, 2> first_{};
  Extent box_{1, 1, 1};
};

}  // namespace sim::solidification
