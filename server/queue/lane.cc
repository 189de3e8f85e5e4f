#include "server/queue/lane.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <limits>

namespace sim {

// A job gets the turn that is being served, unless more of its group are waiting. One that has been interrupted gets
// that turn in any case, and by its age goes first.
Lane::Place Lane::add(const v1::Job& job, const Need& need) {
  Place place{-std::int64_t{job.priority()}, std::numeric_limits<std::int64_t>::min(),
              google::protobuf::util::TimeUtil::TimestampToMicroseconds(job.create_time()), ++arrivals_};
  const auto first = entries_.lower_bound(place);
  place.turn = first != entries_.end() && first->first.urgency == place.urgency ? first->first.turn : 0;
  if (!job.group_id().empty()) {
    GroupTurns& group = groups_[{place.urgency, job.group_id()}];
    if (group.jobs++ > 0 && job.attempts() == 0) place.turn = group.last + 1;
    group.last = std::max(group.last, place.turn);
  }
  entries_.emplace(place, Entry{job.id(), job.group_id(), need, job.result_bytes()});
  spanning_ += need.spans_nodes ? 1 : 0;
  return place;
}

void Lane::remove(const Place& place) {
  const auto group = groups_.find({place.urgency, entries_.at(place).group_id});
  if (group != groups_.end() && --group->second.jobs == 0) groups_.erase(group);
  spanning_ -= entries_.at(place).need.spans_nodes ? 1 : 0;
  entries_.erase(place);
}

const Lane::Entry* Lane::first_that(const std::function<bool(const Need&)>& fits) const {
  const auto found = std::ranges::find_if(entries_, [&](const auto& entry) { return fits(entry.second.need); });
  return found == entries_.end() ? nullptr : &found->second;
}

int Lane::count_ahead(const Place& place) const {
  int count = 0;
  for (auto entry = entries_.begin(); entry->first != place && count < kMostCountedAhead; ++entry) ++count;
  return count;
}

}  // namespace sim
