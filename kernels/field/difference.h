#pragma once

#include <cstdint>

#include "kernels/field/array.h"

namespace sim {

/// How far an answer is from a reference.
struct Difference {
  /// The worst thing found in the answer, from least to most grave.
  enum class Flaw : std::uint8_t { kNone, kInfinity, kNotANumber };

  Flaw flaw = Flaw::kNone;
  /// max|answer - reference| / max|reference| over the finite cells; absolute if the reference is all zero.
  double max_relative_error = 0;
  /// The same with L2 norms.
  double relative_l2_error = 0;
  /// What the errors are relative to: max|reference|, or 1.
  double scale = 1;
  /// The first cell with the flaw, or else with the largest error, and the two values there.
  Shape worst_cell;
  double answer = 0;
  double reference = 0;

  [[nodiscard]] bool passes(double tolerance) const { return flaw == Flaw::kNone && max_relative_error <= tolerance; }
};

/// One pass over both arrays, in bounded memory. Refuses unequal shapes, and a reference that is empty or not finite.
Difference measure_difference(ArraySource& answer, ArraySource& reference);

/// The cells of an answer that are not finite, or further than some limit from a reference.
struct Excess {
  std::int64_t cells = 0;
  Shape first_cell;  ///< in the order of memory, with the two values there
  double answer = 0;
  double reference = 0;
};

/// For arrays that measure_difference() takes.
Excess find_excess(ArraySource& answer, ArraySource& reference, double limit);

}  // namespace sim
