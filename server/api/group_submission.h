#pragma once

#include <functional>

#include "server/access/caller.h"
#include "server/daemon/parts.h"
#include "sim/v1/job_service.pb.h"

namespace sim {

/// `read` gives the messages of a call, and returns false after the last.
v1::Job submit_group(const Parts& parts, const Caller& caller,
                     const std::function<bool(v1::SubmitGroupRequest&)>& read);

v1::Job resume_group(const Parts& parts, const Caller& caller, const v1::Job& earlier,
                     const v1::ResumeJobRequest& request);

}  // namespace sim
