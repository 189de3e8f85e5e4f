#pragma once

#include <string>

#include "sim/v1/job.pb.h"

namespace sim::simctl {

/// A table of the job's timers, and its kernels' variants.
std::string describe_profile(const v1::Job& job);

/// What the tuner found for each kernel.
std::string describe_tuning(const v1::Job& job);

}  // namespace sim::simctl
