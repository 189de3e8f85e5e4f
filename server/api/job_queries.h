#pragma once

// The calls of JobService that only read, for gRPC and for the web page.

#include <string>

#include "server/access/caller.h"
#include "server/daemon/parts.h"
#include "sim/v1/job_service.pb.h"

namespace sim {

v1::Job get_job(const Parts& parts, const Caller& caller, const v1::GetJobRequest& request);
v1::ListJobsResponse list_jobs(const Parts& parts, const Caller& caller, const v1::ListJobsRequest& request);
v1::Preview get_preview(const Parts& parts, const Caller& caller, const v1::GetPreviewRequest& request);

}  // namespace sim
