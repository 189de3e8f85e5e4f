#pragma once

#include <variant>

#include "kernels/solver/fixed_steps.h"
#include "kernels/solver/step_control.h"

namespace sim {

/// How a run's time is cut into steps.
using Schedule = std::variant<FixedSteps, AdaptiveSteps>;

inline double end_of(const Schedule& schedule) {
  return std::visit([](const auto& steps) { return steps.end; }, schedule);
}

}  // namespace sim
