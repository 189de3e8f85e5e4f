#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "sim/v1/job.pb.h"

namespace sim {

/// Of the jobs that have finished since the daemon started.
struct JobTotals {
  /// By the verdict of those that succeeded, and the state of the others.
  std::map<std::string, std::int64_t> by_outcome{
      {"PASSED", 0}, {"MISMATCH", 0}, {"UNCHECKED", 0}, {"FAILED", 0}, {"CANCELLED", 0}};
  std::int64_t lost_attempts = 0;
  double queue_seconds = 0;
  double compute_seconds = 0;

  void add(const v1::Job& job) {
    ++by_outcome[job.state() == v1::Job::SUCCEEDED ? v1::Job::Verdict_Name(job.verdict())
                                                   : v1::Job::State_Name(job.state())];
    lost_attempts += job.lost_attempts();
    queue_seconds += job.timings().queue_seconds();
    compute_seconds += job.timings().compute_seconds();
  }
};

}  // namespace sim
