#include "server/queue/lane.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <limits>

namespace sim {

// A job gets the turn that is being served, unless more of its group are waiting. One that has been interrupted gets
// that turn in any case, and by its age goes first.
Lane::Place Lane::add(const v1::Job& job, bool takes_a_pair) {
  Place place{-std::int64_t{job.priority()}, std::numeric_limits<std::int64_t>::min(),
              google::protobuf::util::TimeUtil::TimestampToMicroseconds(job.create_time()), ++arrivals_};
  const auto first = entries_.lower_bound(place);
  place.turn = first != entries_.end() && first->first.urgency == place.urgency ? first->first.turn : 0;
  if (!job.group_id().empty()) {
    GroupTurns& group = groups_[{place.urgency, job.group_id()}];
    if (group.jobs++ > 0 && job.attempts() == 0) place.turn = group.last + 1;
    group.last = std::max(group.last, place.turn);
  }
  entries_.emplace(place, Entry{job.id(), job.group_id(), job.memory_bytes(), job.result_bytes(), takes_a_pair});
  return place;
}

void Lane::remove(const Place& place) {
  const auto group = groups_.find({place.urgency, entries_.at(place).group_id});
  if (group != groups_.end() && --group->second.jobs == 0) groups_.erase(group);
  entries_.erase(place);
}

const Lane::Entry* Lane::first_within(std::int64_t memory_bytes, bool with_pairs) const {
  const auto found = std::ranges::find_if(entries_, [&](const auto& entry) {
    return entry.second.memory_bytes <= memory_bytes && (with_pairs || !entry.second.takes_a_pair);
  });
  return found == entries_.end() ? nullptr : &found->second;
}

int Lane::count_ahead(const Place& place) const {
  int count = 0;
  for (auto entry = entries_.begin(); entry->first != place && count < kMostCountedAhead; ++entry) ++count;
  return count;
}

}  // namespace sim
