#pragma once

// Jobs whose inputs are other jobs' results.

#include <vector>

#include "server/queue/job_table.h"

namespace sim {

/// For a job that is being queued: takes the results that are there, notes those to wait for, and fails it if one will
/// never come. Throws kNotFound if such a job has been deleted.
void link_inputs(const JobTable& table, v1::Job& job);

/// Within the transaction that records the end of `finished`: passes its results on, or fails all that depend on it.
/// Adds the jobs that it has changed.
void release_dependents(JobTable& table, const v1::Job& finished, std::vector<v1::Job>& changed);

}  // namespace sim
