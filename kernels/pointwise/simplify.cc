// Derivatives are full of zeros and ones. Dropping them is what makes generated code as short as code written by hand.

#include <cmath>
#include <optional>

#include "kernels/pointwise/graph.h"

namespace sim::pointwise {
namespace {

constexpr int kLargestMultipliedPower = 16;

bool is_number(Expr a) { return a.graph() == nullptr; }

// The operands of `a`, if it is this operation.
std::optional<std::array<Expr, 2>> operands_if(Operation operation, Expr a) {
  const Term term = a.term();
  if (term.kind != Term::Kind::kOperation || term.operation != operation) return std::nullopt;
  return std::array{a.graph()->at(term.children().front()), a.graph()->at(term.children().back())};
}

std::optional<Expr> simpler_sum(Expr a, Expr b) {
  if (a.is(0)) return b;
  if (b.is(0)) return a;
  if (const auto negated = operands_if(Operation::kNegate, b)) return a - negated->front();
  return std::nullopt;
}

std::optional<Expr> simpler_product(Expr a, Expr b) {
  if (a.is(0) || b.is(0)) return 0;
  if (a.is(1)) return b;
  if (a.is(-1)) return -b;
  if (is_number(b) || (b.term().constant() && !a.term().constant())) return b * a;  // constants first
  if (!a.term().constant()) return std::nullopt;
  if (const auto negated = operands_if(Operation::kNegate, b)) return -a * negated->front();
  const auto factors = operands_if(Operation::kMultiply, b);
  if (!factors || !factors->front().term().constant()) return std::nullopt;
  const Expr joined = a * factors->front();
  return fits_float32(joined.term().value) ? std::optional(joined * factors->back()) : std::nullopt;
}

std::optional<Expr> simpler_quotient(Expr a, Expr b) {
  if (a.is(0)) return 0;
  int exponent = 0;
  const bool exact_inverse = is_number(b) && std::abs(std::frexp(b.term().value, &exponent)) == 0.5;
  return exact_inverse ? std::optional(1 / b * a) : std::nullopt;
}

std::optional<Expr> simpler_power(Expr a, Expr b) {
  if (!is_number(b)) return std::nullopt;
  const double power = b.term().value;
  if (power != std::floor(power) || std::abs(power) > kLargestMultipliedPower) return std::nullopt;
  if (power < 0) return 1 / apply(Operation::kPower, a, -power);
  if (power == 0) return 1;
  const Expr even_part = square(apply(Operation::kPower, a, std::floor(power / 2)));
  return std::fmod(power, 2) == 0 ? even_part : a * even_part;
}

std::optional<Expr> simpler(Operation operation, Expr a, Expr b, Expr c) {
  switch (operation) {
    case Operation::kAdd: return simpler_sum(a, b);
    case Operation::kSubtract:
      if (a.is(0)) return -b;
      return b.is(0) ? std::optional(a) : std::nullopt;
    case Operation::kNegate:
      if (const auto negated = operands_if(Operation::kNegate, a)) return negated->front();
      if (const auto factors = operands_if(Operation::kMultiply, a); factors && factors->front().term().constant()) {
        return -factors->front() * factors->back();
      }
      return std::nullopt;
    case Operation::kMultiply: return simpler_product(a, b);
    case Operation::kDivide: return simpler_quotient(a, b);
    case Operation::kPower:
    case Operation::kPow: return simpler_power(a, b);
    case Operation::kIf:
      if (a.is(0)) return c;
      return b.same_as(c) || (is_number(a) && !std::isnan(a.term().value)) ? std::optional(b) : std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace

Expr apply(Operation operation, Expr a, Expr b, Expr c) {
  for (const Expr& operand : {a, b, c}) {
    if (is_number(operand)) continue;
    if (const std::optional<Expr> result = simpler(operation, a, b, c)) return *result;
    return operand.graph()->operation(operation, {a, b, c});
  }
  return formula::apply(operation, a.term().value, b.term().value, c.term().value);
}

}  // namespace sim::pointwise
