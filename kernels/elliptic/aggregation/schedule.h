#pragma once

#include <cstdint>
#include <vector>

#include "kernels/elliptic/aggregation/steps.h"

namespace sim::elliptic::aggregation {

/// Before each coarse correction; as many follow it, with the colours in reverse.
constexpr int kSweeps = 2;

/// A W-cycle visits coarse levels twice, which keeps its rate from falling with their number in a rough medium.
enum class CycleShape : std::uint8_t { kV, kW };

/// Softened levels can correct by up to twice too much, and a second visit would square that error without this weight.
constexpr double correction_weight(CycleShape shape) { return shape == CycleShape::kW ? 0.9 : 1; }

/// The steps on the coarse levels of one cycle. Each level is given by the `first` of its Colouring.
std::vector<Step> schedule(std::int64_t cells, const std::vector<std::vector<int>>& levels, CycleShape shape);

}  // namespace sim::elliptic::aggregation
