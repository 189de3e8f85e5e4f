#pragma once

// Between an entry and the job that grades it.

#include "server/daemon/parts.h"
#include "server/grader/contest_table.h"
#include "sim/worker/v1/worker_service.pb.h"

namespace sim {

/// For a job that has been leased. Throws if it cannot be graded fairly here.
worker::v1::JudgeTask task_for(const Parts& parts, const v1::Grading& grading);

/// Within the transaction that changes the job. The outcome is empty unless the change is the end of an attempt.
void follow_grading(ContestTable& table, const v1::Job& job, const worker::v1::ReportOutcomeRequest& outcome);

}  // namespace sim
