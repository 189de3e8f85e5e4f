#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "server/queue/slot.h"

namespace sim {

/// One user's jobs that could start on one kind of device, in order: by priority, and then by age, but that groups take
/// turns with each other and with what is submitted after them. Not thread-safe.
class Lane {
 public:
  struct Entry {
    std::string id;
    std::string group_id;
    Need need;
    std::int64_t result_bytes;
  };

  struct Place {
    std::int64_t urgency;  ///< the priority, negated
    std::int64_t turn;
    std::int64_t create_microseconds;
    std::uint64_t arrival;

    auto operator<=>(const Place&) const = default;
  };

  /// Counting further would make a long queue slow to list.
  static constexpr int kMostCountedAhead = 1000;

  Place add(const v1::Job& job, const Need& need);
  void remove(const Place& place);

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  /// The create time of the first, in microseconds.
  [[nodiscard]] std::int64_t waiting_since() const { return empty() ? 0 : entries_.begin()->first.create_microseconds; }
  /// Null if there is none.
  [[nodiscard]] const Entry* first_that(const std::function<bool(const Need&)>& fits) const;
  [[nodiscard]] bool may_span_nodes() const { return spanning_ > 0; }
  /// In order, until `visit` returns false.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const auto& entry : entries_) {
      if (!visit(entry.second)) return;
    }
  }
  /// Up to kMostCountedAhead.
  [[nodiscard]] int count_ahead(const Place& place) const;

 private:
  struct GroupTurns {
    int jobs = 0;
    std::int64_t last = 0;
  };

  std::map<Place, Entry> entries_;
  std::map<std::pair<std::int64_t, std::string>, GroupTurns> groups_;  // by urgency and id
  std::uint64_t arrivals_ = 0;
  int spanning_ = 0;
};

}  // namespace sim
