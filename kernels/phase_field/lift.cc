#include "kernels/phase_field/lift.h"

#include <algorithm>
#include <cmath>

namespace sim::phase_field {

using pointwise::Expr;
using spectral::Array;
using spectral::Assign;
using spectral::Space;

template <class Term>
Expr Lift::at_walls(const Term& term) const {
  Expr sum = 0;
  for (int side = 0; side < 6 && plan_ != nullptr; ++side) {
    const int axis = side / 2;
    if (basis_.at(axis) != fft::Wave::kSine) continue;
    const int edge = side % 2 * (plan_->grid().cells.at(axis) - 1);
    const Expr touches =
        plan_->over_cells(side % 2 == 0 ? "first" : "last", axis, [edge](int index) { return index == edge ? 1 : 0; });
    sum += choose(touches,
                  term(side, plan_->argument("spacing " + std::to_string(axis), plan_->grid().spacing.at(axis))), 0);
  }
  return sum;
}

// The cell beyond a wall holds 2 * value - lift, of which the sines supply the second part.
Lift::Lift(spectral::Plan& plan, const fft::Basis& basis, const std::array<Expr, 6>& wall_values,
           const std::array<Array, 2>& spare, spectral::Routine& routine) {
  if (std::ranges::all_of(wall_values, [](const Expr& value) { return value.is(0); })) return;
  plan_ = &plan;
  basis_ = basis;
  wall_values_ = wall_values;
  spare_ = spare;
  const Array lift = plan.new_array();
  value_ = lift;
  const Expr laplacian = plan.sum_over_axes(
      "difference k^2", basis, [grid = plan.grid()](const fft::Modes& modes, fft::Wave wave, int axis, int index) {
        const double spacing = grid.spacing.at(axis);
        return std::pow(2 * std::sin(modes.wavenumber(wave, axis, index) * spacing / 2) / spacing, 2);
      });
  const Expr inflow = at_walls([&](int side, Expr spacing) { return 2 / square(spacing) * wall_values.at(side); });
  const auto& [values, modes] = spare;
  append(routine, {Assign{Space::kCells, {{values, inflow}}}, spectral::Forward{basis, values, modes},
                   Assign{Space::kModes, {{modes, plan.normalisation() * modes / laplacian}}},
                   spectral::Inverse{basis, modes, lift}});
}

// By Green's identity.
Expr Lift::squared_gradient() const {
  return at_walls([&](int side, Expr spacing) {
    return 2 / square(spacing) * wall_values_.at(side) * (wall_values_.at(side) - value_);
  });
}

// A central difference is the spectral derivative with sin(kh) / h in place of k.
Expr Lift::derivative(int axis, spectral::Routine& routine) const {
  if (plan_ == nullptr) return 0;
  const Expr damping = plan_->over_modes(
      "sinc", basis_, axis, [spacing = plan_->grid().spacing.at(axis)](const fft::Modes& modes, auto... mode) {
        const double angle = modes.wavenumber(mode...) * spacing;
        return angle == 0 ? 1 : std::sin(angle) / angle;
      });
  const Expr beyond_walls = at_walls([&](int side, Expr spacing) {
    return side / 2 == axis ? (2 * (side % 2) - 1) / spacing * wall_values_.at(side) : 0;
  });
  const Array slope = plan_->new_array();
  const auto& [values, modes] = spare_;
  append(routine, {Assign{Space::kCells, {{values, value_}}}, spectral::Forward{basis_, values, modes},
                   Assign{Space::kModes, {{modes, plan_->normalisation() * damping * modes}}},
                   spectral::Differentiate{basis_, axis, modes, values},
                   spectral::Inverse{fft::after_derivative(basis_, axis), values, slope},
                   Assign{Space::kCells, {{slope, slope + beyond_walls}}}});
  return slope;
}

}  // namespace sim::phase_field
