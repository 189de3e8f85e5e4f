#pragma once

#include <functional>

#include "server/queue/job_queue.h"
#include "sim/v1/job_service.pb.h"

namespace sim {

/// Sends the events of JobService.WatchJob until the job has ended or `send` returns false. It holds no lock while it
/// sends, so a slow watcher delays nobody.
void watch_job(JobQueue& queue, const v1::WatchJobRequest& request,
               const std::function<bool(const v1::WatchJobResponse&)>& send);

}  // namespace sim
