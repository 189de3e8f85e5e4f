#pragma once

#include "kernels/phase_field/problem.h"

namespace sim::phase_field {

/// make_solver(), for finite differences.
std::unique_ptr<Solver> make_difference_solver(const Problem& problem, Target target, const ArrayOpener& open_array);

}  // namespace sim::phase_field
