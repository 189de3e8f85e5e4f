#pragma once

#include <algorithm>
#include <vector>

namespace sim::testing {

/// How often a benchmark times each thing.
constexpr int kRepeats = 5;

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The range, as a share of the median.
inline double spread(const std::vector<double>& values) {
  const auto [least, greatest] = std::ranges::minmax(values);
  return (greatest - least) / median(values);
}

}  // namespace sim::testing
