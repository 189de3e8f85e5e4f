#include "server/queue/transitions.h"

#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <chrono>

#include "kernels/core/version.h"
#include "proto/spec/resume.h"

namespace sim {
namespace {

using google::protobuf::Timestamp;
using google::protobuf::util::TimeUtil;

Timestamp now() { return TimeUtil::MicrosecondsToTimestamp(now_microseconds()); }

double seconds_between(const Timestamp& from, const Timestamp& to) {
  return static_cast<double>(TimeUtil::DurationToMicroseconds(to - from)) / 1e6;
}

}  // namespace

std::int64_t now_microseconds() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

void set_create_time(v1::Job& job) { *job.mutable_create_time() = now(); }

void set_finish_time(v1::Job& job, const Timestamp& time) {
  *job.mutable_finish_time() = time;
  job.mutable_timings()->set_total_seconds(seconds_between(job.create_time(), time));
}

void enqueue(v1::Job& job) {
  job.set_state(v1::Job::QUEUED);
  job.set_verdict(v1::Job::UNCHECKED);
  set_create_time(job);
}

void begin_attempt(v1::Job& job, const v1::Device& device) {
  job.set_state(v1::Job::RUNNING);
  job.set_attempts(job.attempts() + 1);
  job.set_version(version());
  job.set_start_step(job.checkpoint_step());
  *job.mutable_device() = device;
  *job.mutable_start_time() = now();
  job.mutable_timings()->set_queue_seconds(seconds_between(job.create_time(), job.start_time()));
}

double seconds_in_attempt(const v1::Job& job) { return seconds_between(job.start_time(), now()); }

void requeue(v1::Job& job, const std::string& cause) {
  job.set_state(v1::Job::QUEUED);
  job.clear_device();
  job.add_warnings(fmt::format(
      "attempt {} ended because {}, so the job {}", job.attempts(), cause,
      job.checkpoint_step() > 0 ? fmt::format("goes on from step {}", job.checkpoint_step()) : "starts again"));
}

void queue_runs(v1::Job& job) {
  job.set_state(v1::Job::QUEUED);
  job.clear_device();
  job.mutable_grading()->set_stage(v1::Grading::RUN);
}

void record_outcome(v1::Job& job, const worker::v1::ReportOutcomeRequest& outcome, const spec::Judgement& judgement) {
  if (outcome.has_progress()) {
    *job.mutable_progress() = outcome.progress();
    job.set_start_step(outcome.start_step());
    job.set_snapshot_count(outcome.snapshot_count());
  }
  if (outcome.has_series()) *job.mutable_series() = outcome.series();
  if (outcome.has_profile()) *job.mutable_profile() = outcome.profile();
  if (job.has_spread()) job.mutable_spread()->set_link(outcome.link());
  *job.mutable_kernels() = outcome.kernels();
  job.mutable_warnings()->MergeFrom(outcome.warnings());
  job.mutable_timings()->MergeFrom(outcome.timings());
  *job.mutable_metrics() = outcome.metrics();
  *job.mutable_fields() = outcome.fields();
  if (outcome.has_error()) {
    *job.mutable_error() = outcome.error();
  } else {
    job.set_verdict(judgement.verdict);
    *job.mutable_check() = judgement.check;
    if (!spec::keeps_checkpoint(job.problem())) job.clear_checkpoint_step();
  }
  end(job, outcome.has_error() ? v1::Job::FAILED : v1::Job::SUCCEEDED);
}

void end(v1::Job& job, v1::Job::State state) {
  job.set_state(state);
  job.clear_waiting_reason();
  job.clear_waits_for();
  if (job.has_progress()) job.mutable_progress()->clear_seconds_left();
  set_finish_time(job, now());
}

}  // namespace sim
