#include "kernels/phase_field/polynomial.h"

#include <algorithm>
#include <map>

#include "kernels/core/fail.h"
#include "kernels/pointwise/calculus.h"

namespace sim::phase_field {
namespace {

using pointwise::Operation;

constexpr int kMostDegree = 2;
constexpr int kNoPolynomial = kMostDegree + 1;

// As it is spelt, in the only term that varies.
int degree_of(Expr polynomial, pointwise::Graph& graph) {
  std::map<int, int> degrees;
  for (const int index : graph.needed_by({&polynomial, 1})) {
    const pointwise::Term& term = graph.term(index);
    int& degree = degrees[index];
    if (term.kind != pointwise::Term::Kind::kOperation) {
      degree = term.constant() ? 0 : 1;
      continue;
    }
    const int first = degrees.at(term.children().front());
    const int last = degrees.at(term.children().back());
    switch (term.operation) {
      case Operation::kAdd:
      case Operation::kSubtract:
      case Operation::kNegate: degree = std::max(first, last); break;
      case Operation::kMultiply:
      case Operation::kSquare: degree = std::min(first + last, kNoPolynomial); break;
      case Operation::kDivide: degree = last == 0 ? first : kNoPolynomial; break;
      default: degree = kNoPolynomial;
    }
  }
  return degrees.at(graph.index_of(polynomial));
}

}  // namespace

Polynomial linear_polynomial(const Field& field, const LocalField& local, const Problem& problem,
                             pointwise::Graph& graph) {
  if (field.varying_kappa) return {0, local.varying_kappa};
  constexpr int kUnusedDial = 1000;
  const std::pair<Expr, Expr> at_zero(graph.dial(kUnusedDial), 0);
  Expr rest = linear_term(field, problem, graph, at_zero.first);
  const int degree = degree_of(rest, graph);
  if (degree > kMostDegree) {
    refuse(
        "{}: finite differences need a polynomial in k2 of degree {} at most, such as \"r + (1-k2)^2\"; use SPECTRAL",
        field.linear_term.label, kMostDegree);
  }
  Polynomial coefficients;
  for (int power = 0; power <= degree; rest = derivative(rest, at_zero.first) / ++power) {
    const Expr coefficient = coefficients.emplace_back(substitute(rest, {&at_zero, 1}));
    Condition{field.linear_term.label, coefficient}.expect_met(Summary::of(coefficient.term().value, 0), problem.grid);
  }
  return coefficients;
}

Expr value_of(const Polynomial& polynomial, Expr k2) {
  Expr sum = 0;
  for (std::size_t power = polynomial.size(); power-- > 0;) sum = polynomial[power] + k2 * sum;
  return sum;
}

}  // namespace sim::phase_field
