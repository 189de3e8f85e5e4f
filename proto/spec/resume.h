#pragma once

#include "sim/v1/job.pb.h"

namespace sim::spec {

inline bool keeps_checkpoint(const v1::Problem& problem) {
  return !problem.output().has_keep_checkpoint() || problem.output().keep_checkpoint();
}

/// Refuses a valid problem unless a run of it would pass through every checkpoint of the `earlier` job, and go further.
void expect_continuation(const v1::Job& earlier, const v1::Problem& later);

/// Refuses a contest's work.
void expect_resumable(const v1::Job& job);

}  // namespace sim::spec
