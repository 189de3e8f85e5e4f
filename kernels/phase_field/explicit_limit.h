#pragma once

// An explicit Euler step is stable while it is shorter than 2 over the rate at which the fastest wave decays.

#include <vector>

#include "kernels/phase_field/local_terms.h"

namespace sim::phase_field {

/// That rate in each cell, by field, with the coefficients frozen there.
std::vector<Expr> decay_rates(const Problem& problem, pointwise::Graph& graph, const LocalTerms& terms);

/// Refuses a step that is unstable at the start, or at the values that the fields are heading for.
void check_explicit_step(const Problem& problem, pointwise::Graph& graph, const LocalTerms& terms,
                         const Summariser& summarise_start, const ArrayOpener& open_array);

}  // namespace sim::phase_field
