#pragma once

// The right-hand sides. In each mode, du/dt = sum of factor * part - decay * u, where the parts are transforms of what
// was computed in the cells. The schemes treat the rate `implicit` as linear, and all the rest as explicit.

#include <optional>
#include <vector>

#include "kernels/phase_field/unknown.h"

namespace sim::phase_field {

/// For operator splitting: the extremes over the grid of a mobility that varies, measured before each step.
struct Splitting {
  Array mobility;
  Array stiffness;  ///< mobility * f''
  Dial least_mobility;
  Dial greatest_mobility;
  Dial least_stiffness;
  Dial greatest_stiffness;
  spectral::Extremes::Alarm negative;  ///< for the mobility, with the step
};

struct Rate {
  struct Part {
    Expr factor;
    Array modes;
  };

  std::vector<Part> parts;
  Expr decay = 0;
  Expr added = 0;   ///< to both sides, for stability
  Expr excess = 0;  ///< what splitting adds beyond the needs of the slowest cell
  std::optional<Splitting> splitting;

  [[nodiscard]] Expr implicit() const { return decay + added; }
  /// The excess may slow a mode by a factor of 1 + this, in a step of this length.
  [[nodiscard]] Expr lag(Expr length) const { return length * excess / (1 + length * (implicit() - excess)); }
};

struct Rates {
  /// Appends what it needs computed once to `start`.
  Rates(const Problem& problem, Plan& plan, const Clock& clock, const std::vector<Unknown>& unknowns, Routine& start);

  std::vector<Rate> of_field;
  /// From each field's `values`, fills each Splitting.
  Routine measure;
  /// From each field's `values`, which it overwrites, and its `state`, fills the parts.
  Routine evaluate;
};

}  // namespace sim::phase_field
