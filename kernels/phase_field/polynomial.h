#pragma once

#include <vector>

#include "kernels/phase_field/local_terms.h"

namespace sim::phase_field {

/// The coefficients of 1, k^2 and k^4, or of the first one or two.
using Polynomial = std::vector<Expr>;

/// A field's L. Refuses one that is no such polynomial, which finite differences cannot apply.
Polynomial linear_polynomial(const Field& field, const LocalField& local, const Problem& problem,
                             pointwise::Graph& graph);

Expr value_of(const Polynomial& polynomial, Expr k2);

}  // namespace sim::phase_field
