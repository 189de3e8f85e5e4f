#pragma once

// submit --verify: the same problem on the CPU in float64, as a second job.

#include "client/simctl/follow.h"

namespace sim::simctl {

/// Puts it on a GPU unless it names the CPU, and gives it dumps unless it has some.
void prepare_to_verify(v1::Problem& problem);

/// Submits the second job, and returns what waits for it and compares the two.
FollowPlan::Sequel start_verification(Session& session, const v1::Job& job);

}  // namespace sim::simctl
