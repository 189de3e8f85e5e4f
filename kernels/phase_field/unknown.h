#pragma once

#include <array>

#include "kernels/phase_field/lift.h"
#include "kernels/phase_field/local_terms.h"
#include "kernels/spectral/plan.h"

namespace sim::phase_field {

using spectral::Array;
using spectral::Assign;
using spectral::Dial;
using spectral::Plan;
using spectral::Routine;
using spectral::Space;

/// A step's start is at the time origin_time + (step - origin_step) * length.
struct Clock {
  explicit Clock(Plan& plan)
      : step(plan.new_dial()),
        origin_step(plan.new_dial()),
        origin_time(plan.new_dial()),
        length(plan.new_dial()),
        stage(plan.argument("stage time", 0)) {}

  [[nodiscard]] Expr time() const { return origin_time + (step - origin_step + stage) * length; }

  Dial step;
  Dial origin_step;
  Dial origin_time;
  Dial length;
  Expr stage;  ///< the share of the step at which a stage lies, which each stage replaces
};

/// A field as the plan holds it. The state stays in Fourier space, where the mean is one number that rounding leaves
/// alone.
struct Unknown {
  const Field* field = nullptr;
  Array state;     ///< the coefficients of the field less its lift
  Array accepted;  ///< the state that the next step goes from; with fixed steps, the same array
  Array modes;     ///< the transforms' side of the spectrum; between steps, a copy of the state
  Array values;    ///< their side of the cells
  Lift lift;
  LocalField local;  ///< in terms of each field's value()
  Expr k2;
  Expr linear;       ///< L(k^2)
  Expr linear_at_0;  ///< L(0), which is how L acts on the lift
  Expr kept;         ///< 0 in the modes that dealiasing drops, and else 1

  [[nodiscard]] Expr value() const { return values + lift.value(); }
};

}  // namespace sim::phase_field
