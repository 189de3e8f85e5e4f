#include "server/api/submission.h"

#include "kernels/core/digest.h"
#include "kernels/core/text.h"
#include "proto/spec/job_results.h"
#include "proto/spec/resources.h"
#include "proto/spec/resume.h"
#include "server/access/job_access.h"
#include "server/check/checker.h"
#include "server/config/settings.h"
#include "server/queue/job_queue.h"
#include "server/store/quotas.h"

namespace sim {
namespace {

void expect_within(const v1::Limits& limits, const v1::Problem& problem, const spec::Spec& spec) {
  if (const std::int64_t cells = spec.cell_count(); cells > limits.cells())
    refuse("{}: {} {} are more than the server's limit of {}", spec::size_field_of(problem), cells,
           problem.has_molecular_dynamics() ? "atoms" : "cells", limits.cells());
  if (limits.has_job_seconds() && problem.time_limit_seconds() > limits.job_seconds()) {
    refuse("time_limit_seconds: {:g} is more than the server's limit of {:g}; a job that reaches it can be resumed",
           problem.time_limit_seconds(), limits.job_seconds());
  }
}

}  // namespace

Submission::Submission(const Parts& parts, const std::string& owner, std::string request_id, int priority)
    : parts_(parts),
      arrays_(parts.arrays.of(owner)),
      hold_(parts.collector, arrays_),
      request_id_(std::move(request_id)),
      priority_(priority) {
  if (request_id_.size() > kMaxRequestIdBytes) refuse("request_id: the limit is {} bytes", kMaxRequestIdBytes);
}

v1::Job Submission::draft(v1::Problem problem) const {
  describe_results(problem);
  const spec::Spec spec = spec::interpret(problem);
  v1::Job job;
  job.set_name(problem.name());
  job.set_owner(arrays_.owner());
  job.set_priority(priority_);
  job.set_key(spec.key());
  job.set_memory_bytes(spec.memory_bytes());
  job.set_result_bytes(spec.stored_bytes());
  if (spec.ranks > 1) *job.mutable_spread() = spec::spread_of(spec);
  *job.mutable_problem() = spec::with_choices(std::move(problem), spec);
  return job;
}

std::optional<v1::Job> Submission::repeated(const v1::Job& job) const {
  return parts_.queue.find_repeated(job, request_id_);
}

void Submission::admit(v1::Job& job) {
  spec::Spec spec = spec::interpret(job.problem());
  expect_within(parts_.settings.limits, job.problem(), spec);
  parts_.checker.expect_checkable(job, spec);
  job = parts_.queue.admit(std::move(job));
  spec.limit_snapshots(parts_.settings.limits.snapshot_bytes());
  parts_.data.disk().expect_room(job.result_bytes(), "the job's result");
  output_bytes_ += kBytesBesideFields + (job.resumed_from().empty() ? spec.least_output_bytes() : job.result_bytes());
  for (const StoredArray& input : spec::arrays_in(job.problem())) input_bytes_[input.digest] = input.info.bytes();
}

void Submission::expect_room(int jobs) const {
  parts_.queue.expect_room(arrays_.owner(), jobs);
  std::int64_t to_upload = 0;
  for (const auto& [digest, bytes] : input_bytes_) {
    if (is_digest(digest) && !arrays_.has(digest) && arrays_.received_bytes(digest) == 0) to_upload += bytes;
  }
  parts_.quotas.expect_room(
      arrays_.owner(), to_upload + output_bytes_,
      fmt::format("the {}results of {}", to_upload > 0 ? "inputs and " : "", count_of(jobs, "job")));
}

void Submission::hold_inputs(const v1::Job& job) {
  v1::Problem problem = job.problem();
  spec::for_each<v1::JobResult>(problem, [](v1::JobResult& input, const std::string& /*path*/) {
    if (!spec::is_filled(input)) input.clear_array();
  });
  spec::for_each<v1::Array>(problem, [&](const v1::Array& array, const std::string& path) {
    hold_.add(array.digest());
    within(path, [&] { return arrays_.open(spec::from_message(array)); });
  });
}

v1::Job Submission::enqueue(const v1::Job& job) {
  v1::Job queued = parts_.queue.submit(job, request_id_);
  hand_over_inputs(job);
  return queued;
}

v1::Job Submission::enqueue(const v1::Job& group, const std::vector<v1::Job>& members) {
  v1::Job queued = parts_.queue.submit_group(group, members, request_id_);
  for (const v1::Job& job : members) hand_over_inputs(job);
  return queued;
}

// Only the owner's jobs count, even for an admin, as an input must be in the owner's store.
void Submission::describe_results(v1::Problem& problem) const {
  spec::for_each<v1::JobResult>(problem, [&](v1::JobResult& input, const std::string& path) {
    if (input.job().empty() || spec::is_filled(input)) return;
    within(path, [&] {
      if (parts_.queue.owner_of(input.job()) != arrays_.owner())
        fail(Reason::kNotFound, "you have no job {}; see `simctl list`", quote(input.job()));
      const v1::Job source = parts_.queue.get(input.job());
      if (source.has_group()) refuse("{} is a group; name one of its jobs", source.id());
      if (source.has_grading()) refuse("job {} is a contest's work, and no input", source.id());
      spec::describe_result(input, source);
    });
  });
}

// From here on, deleting the job frees them.
void Submission::hand_over_inputs(const v1::Job& job) {
  for (const StoredArray& input : spec::arrays_in(job.problem())) arrays_.let_go(kClientsHolder, input.digest);
}

// A job that never got its inputs has nothing to go on from, so anything about it may change.
void Submission::continue_from(const v1::Job& earlier, v1::Job& job) const {
  spec::expect_resumable(earlier);
  if (!spec::is_finished(earlier))
    fail(Reason::kWrongState, "job {} is {}; wait for it, or cancel it", earlier.id(),
         v1::Job::State_Name(earlier.state()));
  if (spec::awaited_jobs(earlier.problem()).empty()) spec::expect_continuation(earlier, job.problem());
  job.set_resumed_from(earlier.id());
  spec::for_each<v1::JobResult>(*job.mutable_problem(), [&](const v1::JobResult& input, const std::string& path) {
    const v1::Job::State state = spec::is_filled(input) ? v1::Job::SUCCEEDED : parts_.queue.get(input.job()).state();
    if (state != v1::Job::FAILED && state != v1::Job::CANCELLED) return;
    fail(Reason::kWrongState,
         "it needs the result of job {}, which is {}; resume that, and then {} with --set {}.job=NEW", input.job(),
         v1::Job::State_Name(state), earlier.group_id().empty() ? "this one" : "submit this group's problem again",
         path);
  });
}

v1::Job admit_and_enqueue(Submission& submission, v1::Job job, bool validate_only) {
  submission.admit(job);
  submission.expect_room(1);
  if (validate_only) return job;
  submission.hold_inputs(job);
  return submission.enqueue(job);
}

v1::Job submit_job(const Parts& parts, const Caller& caller, const v1::SubmitJobRequest& request) {
  Submission submission(parts, caller.name, request.request_id(), request.priority());
  v1::Job job = submission.draft(request.problem());
  if (auto earlier = submission.repeated(job)) return std::move(*earlier);
  return admit_and_enqueue(submission, std::move(job), request.validate_only());
}

v1::Job resume_job(const Parts& parts, const v1::Job& earlier, const v1::ResumeJobRequest& request) {
  spec::expect_resumable(earlier);
  Submission submission(parts, earlier.owner(), request.request_id(),
                        request.has_priority() ? request.priority() : earlier.priority());
  v1::Job job = submission.draft(request.has_problem() ? request.problem() : earlier.problem());
  if (auto first = submission.repeated(job)) return std::move(*first);
  submission.continue_from(earlier, job);
  return admit_and_enqueue(submission, std::move(job), /*validate_only=*/false);
}

}  // namespace sim
