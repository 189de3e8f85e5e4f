#pragma once

#include <cstdint>
#include <vector>

#include "sim/v1/job.pb.h"

namespace sim {

/// A group's jobs that have one state and verdict.
struct GroupTally {
  v1::Job::State state;
  v1::Job::Verdict verdict;
  int jobs;
  std::int64_t last_finish_microseconds;
};

/// A stored group's counts are those of its deleted jobs, so that deleting one does not change its outcome.
void count_as_deleted(v1::Job& group, const v1::Job& job);

/// Fills in a stored group's counts, state, verdict, progress and end. `running_done` sums its running jobs' fractions.
void summarise(v1::Job& group, const std::vector<GroupTally>& tallies, double running_done);

}  // namespace sim
