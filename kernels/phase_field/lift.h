#pragma once

// Sines are zero at the walls. A field with other fixed values is a sine series plus its lift: the steady field that
// has those values and no Laplacian. The lift is found by second-order finite differences, which are exact where it is
// linear, as it is between two uniform walls.

#include <array>

#include "kernels/spectral/plan.h"

namespace sim::phase_field {

class Lift {
 public:
  using Expr = pointwise::Expr;

  /// Zero.
  Lift() = default;
  /// Appends its computation to `routine`, which may overwrite both `spare` arrays. The values are by side.
  Lift(spectral::Plan& plan, const fft::Basis& basis, const std::array<Expr, 6>& wall_values,
       const std::array<spectral::Array, 2>& spare, spectral::Routine& routine);

  [[nodiscard]] Expr value() const { return value_; }
  /// A density whose integral is that of the lift's squared gradient.
  [[nodiscard]] Expr squared_gradient() const;
  /// Appends the computation of the lift's derivative, as the constructor does.
  [[nodiscard]] Expr derivative(int axis, spectral::Routine& routine) const;

 private:
  /// The sum of `term(side, spacing)` over the fixed sides that a cell touches.
  template <class Term>
  [[nodiscard]] Expr at_walls(const Term& term) const;

  spectral::Plan* plan_ = nullptr;
  fft::Basis basis_{};
  std::array<Expr, 6> wall_values_;
  std::array<spectral::Array, 2> spare_;
  Expr value_ = 0;
};

}  // namespace sim::phase_field
