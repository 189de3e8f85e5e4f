#pragma once

#include <optional>
#include <string>

#include "kernels/flow/walls.h"

namespace sim::flow {

/// By von Neumann's analysis, where the flow crosses `cells_per_time`, that is |u| / dx + |v| / dy.
/// It is rounded down to three digits, and infinite if nothing limits it.
double largest_stable_step(const Problem& problem, double cells_per_time);

/// Refuses a step that is too long for the viscosity, and the speeds of the start and the sides.
void check_step(const Problem& problem, const Speeds& initial, const WallSurvey& walls);

/// A warning if the flow has become too fast for the step.
std::optional<std::string> warn_of_speed(const Problem& problem, double cells_per_time, Instant now);

constexpr const char* kBlowUpAdvice =
    "the flow has become too fast for the step or too fine for the grid, so shorten time.step or use more cells";

}  // namespace sim::flow
