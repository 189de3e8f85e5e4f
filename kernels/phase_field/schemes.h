#pragma once

// Time steps for du/dt = N(u, t) - S u, where S is a number in each mode.

#include <vector>

#include "kernels/phase_field/rates.h"

namespace sim::phase_field {

/// One field's part in one stage: the spectra to store, once the rates have been evaluated.
struct Stage {
  double time = 0;  ///< of the evaluation, as a share of the step
  Array at;         ///< the spectrum that is evaluated
  Assign update{Space::kModes, {}};
};

/// The stages that lead from the spectrum `from` to the unknown's state, which may be the same array. Each leaves the
/// next spectrum to transform in `modes`. With adaptive steps, the last leaves in `values` each mode's share of the
/// mean squared error, relative to the tolerance.
std::vector<Stage> stages_of(const Problem& problem, Plan& plan, Expr length, const Unknown& unknown, const Rate& rate,
                             Array from);

/// The power of the step's length by which that error grows.
int error_order(Scheme scheme);

}  // namespace sim::phase_field
