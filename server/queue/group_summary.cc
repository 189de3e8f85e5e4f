#include "server/queue/group_summary.h"

#include <google/protobuf/util/time_util.h>

#include "proto/spec/messages.h"
#include "server/queue/transitions.h"

namespace sim {
namespace {

void add(v1::Group& counts, const GroupTally& tally) {
  if (tally.state == v1::Job::QUEUED) counts.set_queued(counts.queued() + tally.jobs);
  if (tally.state == v1::Job::RUNNING) counts.set_running(counts.running() + tally.jobs);
  if (tally.state == v1::Job::SUCCEEDED) counts.set_succeeded(counts.succeeded() + tally.jobs);
  if (tally.state == v1::Job::FAILED) counts.set_failed(counts.failed() + tally.jobs);
  if (tally.state == v1::Job::CANCELLED) counts.set_cancelled(counts.cancelled() + tally.jobs);
  if (tally.verdict == v1::Job::PASSED) counts.set_passed(counts.passed() + tally.jobs);
  if (tally.verdict == v1::Job::MISMATCH) counts.set_mismatched(counts.mismatched() + tally.jobs);
}

v1::Job::State state_of(const v1::Group& counts) {
  if (counts.queued() == counts.size()) return v1::Job::QUEUED;
  if (counts.queued() + counts.running() > 0) return v1::Job::RUNNING;
  if (counts.failed() > 0) return v1::Job::FAILED;
  return counts.cancelled() > 0 ? v1::Job::CANCELLED : v1::Job::SUCCEEDED;
}

v1::Job::Verdict verdict_of(const v1::Group& counts) {
  if (counts.mismatched() > 0) return v1::Job::MISMATCH;
  return counts.passed() == counts.size() ? v1::Job::PASSED : v1::Job::UNCHECKED;
}

}  // namespace

void count_as_deleted(v1::Job& group, const v1::Job& job) {
  v1::Group& counts = *group.mutable_group();
  add(counts, {job.state(), job.verdict(), 1, 0});
  counts.set_deleted(counts.deleted() + 1);
}

void summarise(v1::Job& group, const std::vector<GroupTally>& tallies, double running_done) {
  v1::Group& counts = *group.mutable_group();
  std::int64_t last_finish = 0;
  for (const GroupTally& tally : tallies) {
    add(counts, tally);
    last_finish = std::max(last_finish, tally.last_finish_microseconds);
  }
  const int size = counts.size();
  group.set_state(state_of(counts));
  group.set_verdict(verdict_of(counts));
  group.mutable_progress()->set_fraction_done((size - counts.queued() - counts.running() + running_done) / size);
  if (spec::is_finished(group))
    set_finish_time(group, google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(last_finish));
}

}  // namespace sim
