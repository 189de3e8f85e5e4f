#pragma once

#include "kernels/solver/output_plan.h"
#include "kernels/solver/schedule.h"
#include "sim/v1/problem.pb.h"

namespace sim::spec {

/// Refuses output outside the run or past the limits, naming the field.
OutputPlan read_output(const v1::Output& output, const Schedule& time);
/// The same for a solve, whose steps are iterations, and whose series has them all by default.
OutputPlan read_steady_output(const v1::Output& output, int max_iterations);

}  // namespace sim::spec
