#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/field/array.h"
#include "sim/worker/v1/worker_service.pb.h"

namespace sim::judge {

/// What the judge gets from the worker that it runs in.
struct Desk {
  const worker::v1::LeaseResponse& lease;
  std::vector<std::string> gpu_ids;  ///< those that the job has to itself
  /// An array of any user's, or with an empty name of the job's owner.
  std::function<std::unique_ptr<ArraySource>(const std::string& owner, const StoredArray&)> open;
  std::function<StoredArray(ArraySource&)> upload;
  /// Shows that the job is alive, and throws if it is to stop.
  std::function<void()> tend;
  std::function<void(const v1::Progress&)> report;
};

// A stage of grading each. They fill in the outcome, and throw where the fault is not the student's.

void prepare_problem(const Desk& desk, worker::v1::ReportOutcomeRequest& outcome);
void build_entry(const Desk& desk, worker::v1::ReportOutcomeRequest& outcome);
void run_entry(const Desk& desk, worker::v1::ReportOutcomeRequest& outcome);

/// Throws kJudgeFault unless the sandbox starts, and has the tools to build with.
void expect_sandbox(const Desk& desk, bool needs_nvcc);

}  // namespace sim::judge
