#pragma once

#include <functional>
#include <span>
#include <utility>

#include "kernels/formula/formula.h"
#include "kernels/pointwise/graph.h"

namespace sim::pointwise {

/// The formula as an expression, with `leaf` giving each of its names and random calls.
Expr translate(const formula::Formula& formula, const std::function<Expr(const formula::Node&)>& leaf);

/// The partial derivative by `variable`, which may be any term.
Expr derivative(Expr of, Expr variable);

/// Whether any of the terms is needed to compute the expression.
bool depends_on(Expr expr, std::span<const Expr> terms);

/// The expression with the second of each pair in place of the first, which is a term.
Expr substitute(Expr in, std::span<const std::pair<Expr, Expr>> replacements);

}  // namespace sim::pointwise
