#pragma once

#include <cstdint>
#include <vector>

#include "kernels/elliptic/aggregation/hierarchy.h"
#include "kernels/elliptic/aggregation/steps.h"

namespace sim::elliptic::aggregation {

/// Before each coarse correction; as many follow it, with the colours in reverse.
constexpr int kSweeps = 2;

/// A W-cycle visits coarse levels twice, which keeps its rate from falling with their number in a rough medium.
enum class CycleShape : std::uint8_t { kV, kW };

/// Softened levels can correct by up to twice too much, and a second visit would square that error without this weight.
constexpr double correction_weight(CycleShape shape) { return shape == CycleShape::kW ? 0.9 : 1; }

/// What the steps of a cycle depend on, of a CoarseLevel.
struct LevelOutline {
  std::vector<int> colour_starts;
  std::int64_t nodes_in_all;
  Role role;
  int ghosts;
};

/// This rank's steps on the coarse levels of one cycle, for a grid of so many cells in all.
std::vector<Step> schedule(std::int64_t cells, const std::vector<LevelOutline>& levels, CycleShape shape);

}  // namespace sim::elliptic::aggregation
