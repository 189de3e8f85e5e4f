#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/field/array.h"

namespace sim::testing {

inline std::vector<double> all_values(ArraySource& source) {
  std::vector<double> values(source.info().count());
  read_values(source, 0, std::span(values));
  return values;
}

/// max|actual - expected| / max|expected|: absolute if `expected` is all zero, and infinite if `actual` is not finite.
inline double relative_error(const std::vector<double>& actual, const std::vector<double>& expected) {
  double error = 0;
  double scale = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (!std::isfinite(actual.at(i))) return std::numeric_limits<double>::infinity();
    error = std::max(error, std::abs(actual[i] - expected[i]));
    scale = std::max(scale, std::abs(expected[i]));
  }
  return scale > 0 ? error / scale : error;
}

}  // namespace sim::testing
