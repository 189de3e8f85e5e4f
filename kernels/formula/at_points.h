#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/formula/program.h"

namespace sim::formula {

/// Its value at each point, on all cores. A point's index takes the place of a cell's in random numbers.
std::vector<double> evaluate_at(const Program& program, std::span<const std::array<double, 3>> points);

}  // namespace sim::formula
