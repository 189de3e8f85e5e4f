#include "server/queue/group_summary.h"

#include <google/protobuf/util/time_util.h>

#include <map>

#include "proto/spec/messages.h"
#include "server/queue/transitions.h"

namespace sim {
namespace {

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

void summarise(v1::Job& group, const std::vector<Tally>& tallies, double running_done) {
  std::map<v1::Job::State, int> states;
  std::map<v1::Job::Verdict, int> verdicts;
  std::int64_t last_finish = 0;
  int size = 0;
  for (const Tally& tally : tallies) {
    states[tally.state] += tally.jobs;
    verdicts[tally.verdict] += tally.jobs;
    last_finish = std::max(last_finish, tally.last_finish_microseconds);
    size += tally.jobs;
  }
  v1::Group& counts = *group.mutable_group();
  counts.set_size(size);
  counts.set_queued(states[v1::Job::QUEUED]);
  counts.set_running(states[v1::Job::RUNNING]);
  counts.set_succeeded(states[v1::Job::SUCCEEDED]);
  counts.set_failed(states[v1::Job::FAILED]);
  counts.set_cancelled(states[v1::Job::CANCELLED]);
  counts.set_passed(verdicts[v1::Job::PASSED]);
  counts.set_mismatched(verdicts[v1::Job::MISMATCH]);
  group.set_state(state_of(counts));
  group.set_verdict(verdict_of(counts));
  group.mutable_progress()->set_fraction_done((size - counts.queued() - counts.running() + running_done) / size);
  if (spec::is_finished(group))
    set_finish_time(group, google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(last_finish));
}

}  // namespace sim
