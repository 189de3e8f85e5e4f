#pragma once

#include <string>

#include "kernels/field/array.h"
#include "sim/v1/job.pb.h"

namespace sim::client {

/// The calls of a job's profile in the Trace Event format, which Perfetto opens: a track for the host, and one for a
/// GPU.
std::string format_trace(const v1::Job& job, ArraySource& calls);

}  // namespace sim::client
