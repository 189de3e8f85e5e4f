#pragma once

// Who may see and change a job.

#include <cstdint>
#include <string>

#include "server/access/caller.h"
#include "server/daemon/parts.h"
#include "sim/v1/job.pb.h"

namespace sim {

/// Throws kNotFound unless there is such a job, and the caller owns it or is an admin.
v1::Job visible_job(const Parts& parts, const Caller& caller, const std::string& id);

/// From least to most. An entry's student may watch the job that grades it, and its teacher may cancel or move it.
enum class JobAccess : std::uint8_t { kWatch, kChange, kOwn };

/// False unless there is such a job, and the caller may see it. Throws kPermissionDenied if they may, but lack
/// `needed`.
bool reaches_job(const Parts& parts, const Caller& caller, const std::string& id, JobAccess needed);
void expect_job_access(const Parts& parts, const Caller& caller, const std::string& id, JobAccess needed);

}  // namespace sim
