#include "kernels/field/difference.h"

#include <cmath>
#include <limits>

#include "kernels/core/fail.h"

namespace sim {
namespace {

// The maximum and L2 norms. Squares are summed relative to the maximum, so that they neither overflow nor vanish.
struct Norms {
  double max = 0;
  double scaled_squares = 0;

  void add(double magnitude) {
    if (magnitude > max) {
      scaled_squares = 1 + scaled_squares * (max / magnitude) * (max / magnitude);
      max = magnitude;
    } else if (magnitude > 0) {
      scaled_squares += (magnitude / max) * (magnitude / max);
    }
  }
};

Difference::Flaw flaw_of(double value) {
  if (std::isnan(value)) return Difference::Flaw::kNotANumber;
  return std::isinf(value) ? Difference::Flaw::kInfinity : Difference::Flaw::kNone;
}

}  // namespace

Difference measure_difference(ArraySource& answer, ArraySource& reference) {
  const Shape& shape = answer.info().shape;
  within("the reference", [&] { expect_shape(reference.info().shape, shape); });
  if (value_count(shape) == 0) refuse("the reference is empty");

  Difference difference;
  Norms errors;
  Norms expectations;
  std::int64_t worst = -1;
  std::vector<double> expected;
  for_each_run<double>(answer, [&](std::int64_t first, std::span<const double> actual) {
    expected.resize(actual.size());
    read_values(reference, first, std::span(expected));
    within("the reference", [&] { expect_finite<double>(expected, first, shape); });
    for (std::int64_t i = 0; i < std::ssize(actual); ++i) {
      const Difference::Flaw flaw = flaw_of(actual[i]);
      const double error = std::min(std::abs(actual[i] - expected[i]), std::numeric_limits<double>::max());
      const bool flawless = difference.flaw == Difference::Flaw::kNone;
      if (worst < 0 || flaw > difference.flaw || (flawless && error > errors.max)) {
        worst = first + i;
        difference.flaw = flaw;
        difference.answer = actual[i];
        difference.reference = expected[i];
      }
      if (flaw == Difference::Flaw::kNone) errors.add(error);
      expectations.add(std::abs(expected[i]));
    }
  });

  if (expectations.max == 0) expectations.add(1);
  difference.scale = expectations.max;
  difference.max_relative_error = errors.max / expectations.max;
  difference.relative_l2_error =
      difference.max_relative_error * std::sqrt(errors.scaled_squares / expectations.scaled_squares);
  difference.worst_cell = unravel(worst, shape);
  return difference;
}

Excess find_excess(ArraySource& answer, ArraySource& reference, double limit) {
  Excess excess;
  std::vector<double> expected;
  for_each_run<double>(answer, [&](std::int64_t first, std::span<const double> actual) {
    expected.resize(actual.size());
    read_values(reference, first, std::span(expected));
    for (std::int64_t i = 0; i < std::ssize(actual); ++i) {
      if (std::abs(actual[i] - expected[i]) <= limit || excess.cells++ > 0) continue;
      excess = {1, unravel(first + i, answer.info().shape), actual[i], expected[i]};
    }
  });
  return excess;
}

}  // namespace sim
