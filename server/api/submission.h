#pragma once

// What a problem must pass to become a job.

#include "server/api/services.h"
#include "sim/v1/job_service.pb.h"

namespace sim {

v1::Job submit_job(const Parts& parts, const v1::SubmitJobRequest& request);
v1::Job resume_job(const Parts& parts, const v1::ResumeJobRequest& request);

}  // namespace sim
