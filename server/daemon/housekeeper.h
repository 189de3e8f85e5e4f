#pragma once

#include <chrono>
#include <stop_token>
#include <thread>

#include "server/config/settings.h"
#include "server/queue/job_queue.h"
#include "server/store/quotas.h"

namespace sim {

/// Deletes the finished jobs that retention does not keep at the time `now`, and their arrays.
void apply_retention(const Retention& retention, JobQueue& queue, Collector& collector,
                     std::chrono::system_clock::time_point now, const std::stop_token& stop = {});

/// A thread that applies retention, collects what has lain unused, and keeps the disk's reserve, until it is destroyed.
std::jthread start_housekeeper(const Retention& retention, JobQueue& queue, Collector& collector, Quotas& quotas,
                               const Disk& disk);

}  // namespace sim
