#pragma once

#include <map>
#include <optional>
#include <string>

#include "server/access/caller.h"
#include "server/daemon/parts.h"
#include "server/store/collector.h"
#include "sim/v1/job_service.pb.h"

namespace sim {

/// What problems must pass to become one user's jobs. Their inputs stay in the store while it lives.
class Submission {
 public:
  Submission(const Parts& parts, const std::string& owner, std::string request_id, int priority);

  /// Refuses an invalid problem.
  [[nodiscard]] v1::Job draft(v1::Problem problem) const;
  /// Refuses a draft that does not go on from the earlier job.
  void continue_from(const v1::Job& earlier, v1::Job& job) const;
  /// Ask before the checks below, as the server's state may have changed since the first request.
  [[nodiscard]] std::optional<v1::Job> repeated(const v1::Job& job) const;
  /// Refuses a job that the server could not run, check or store.
  void admit(v1::Job& job);
  /// For all that have been admitted, with their inputs that are yet to be uploaded.
  void expect_room(int jobs) const;
  /// Refuses an input that is not there.
  void hold_inputs(const v1::Job& job);

  v1::Job enqueue(const v1::Job& job);
  v1::Job enqueue(const v1::Job& group, const std::vector<v1::Job>& members);

 private:
  void describe_results(v1::Problem& problem) const;
  void hand_over_inputs(const v1::Job& job);

  const Parts& parts_;
  ArrayStore& arrays_;
  Collector::Hold hold_;
  std::string request_id_;
  int priority_;
  std::int64_t output_bytes_ = 0;
  std::map<std::string, std::int64_t> input_bytes_;  // by digest
};

/// All that follows Submission::repeated, for a single job.
v1::Job admit_and_enqueue(Submission& submission, v1::Job job, bool validate_only);

v1::Job submit_job(const Parts& parts, const Caller& caller, const v1::SubmitJobRequest& request);
v1::Job resume_job(const Parts& parts, const v1::Job& earlier, const v1::ResumeJobRequest& request);

}  // namespace sim
