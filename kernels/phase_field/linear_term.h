#pragma once

// What the symbol L(k^2) alone says about a problem.

#include "kernels/phase_field/problem.h"

namespace sim::phase_field {

/// Refuses a linear term under which ever shorter waves grow ever faster.
void check_well_posed(const Field& field, const Problem& problem);

/// The highest rate at which the linear term, with this much added to L, makes a wave on the grid grow at a mobility
/// of 1; or 0. Refuses a term that is not finite.
double fastest_growth(const Field& field, const Problem& problem, double added = 0);

/// The longest step that the scheme can take: SEMI_IMPLICIT divides by 1 - step * growth. It may be infinite.
double longest_step(const Problem& problem);

/// Refuses fixed steps that are longer, and any linear term that is not finite.
void check_step(const Problem& problem);

}  // namespace sim::phase_field
