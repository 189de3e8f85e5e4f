#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tests/support/job_case.h"

namespace sim::testing {

constexpr const char* kInclusion = "poisson.coefficient.formula=if((x-0.45)^2 + (y-0.5)^2 < 0.04, 1000, 1)";
constexpr const char* kCheckerboard = "poisson.coefficient.formula=if(sin(23*x) * sin(29*y) > 0, 1000, 1)";

/// A Poisson problem for MULTIGRID with a random source, in cubic cells that fill a unit along the longest side.
/// `sides` has a letter for each: v for a value of zero, f for no flux, p for periodic. The last repeats.
inline std::string poisson_box(const std::vector<int>& cells, std::string sides) {
  sides.resize(2 * cells.size(), sides.back());
  std::vector<bool> periodic;
  std::string walls;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    if (side % 2 == 0) periodic.push_back(sides[side] == 'p');
    if (sides[side] == 'v')
      walls += fmt::format(R"(boundary {{ on: "{}" value {{ constant: 0 }} }} )", kSideNames.at(side));
  }
  return fmt::format(
      R"txt(grid {{ cells: {} spacing: {} periodic: {} }} poisson {{ method: MULTIGRID source {{ formula: "normal()" }} {} }})txt",
      cells, std::vector(cells.size(), 1.0 / std::ranges::max(cells)), periodic, walls);
}

/// A change that gives a value of 1 at x_low and of 0 at x_high.
constexpr const char* kAcrossX =
    R"(poisson.boundary=[{on:"x_low" value{constant:1}}, {on:"x_high" value{constant:0}}])";

}  // namespace sim::testing
