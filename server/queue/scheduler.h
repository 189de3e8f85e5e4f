#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "kernels/core/stopwatch.h"
#include "server/queue/device_pool.h"
#include "server/queue/fair_share.h"
#include "server/queue/lane.h"

namespace sim {

struct QueueRules {
  /// Why a user's result of this size could not be stored now. Empty if it could.
  using RoomCheck = std::function<std::string(const std::string& owner, std::int64_t bytes)>;

  std::int64_t most_queued = std::numeric_limits<int>::max();
  double fair_share_seconds = HUGE_VAL;
  RoomCheck lack_of_disk = [](const std::string& /*owner*/, std::int64_t /*bytes*/) { return ""; };
  RoomCheck lack_of_quota = lack_of_disk;
  /// Is told of each change of a job that grades an entry, within its transaction.
  std::function<void(const v1::Job&, const worker::v1::ReportOutcomeRequest&)> on_grading = [](const auto&...) {};
  Supplies supplies{};
};

/// Which queued job starts next, and where. It holds nothing that the jobs' records do not, but for the users' recent
/// time. Not thread-safe.
class Scheduler {
 public:
  struct Choice {
    std::string job_id{};           ///< empty if none is to start
    std::vector<Slot*> partners{};  ///< the devices that it takes beside the one that asks
    int nodes = 1;
    bool look_again = false;  ///< a job waits for room, which comes without notice
  };

  Scheduler(const DevicePool& pool, QueueRules rules);

  /// After each change of a job, and before its slot changes. Of the problem, it needs only the device.
  void follow(const v1::Job& job);
  /// To follow them all anew, once the pool would place them otherwise.
  void forget_jobs();

  /// A job whose result has no room keeps its place, rather than be computed for nothing. Sets the slot's held_back.
  [[nodiscard]] Choice choose(Slot& slot);

  /// How many more devices like the pool's prospect would each start a job at once, counted up to about `most`.
  [[nodiscard]] int shortage(v1::Device::Kind kind, int most) const;
  /// The nodes of each allocation of more than one that would start a job, in their turns, as far as the limit goes.
  [[nodiscard]] std::vector<int> shortage_of_nodes(v1::Device::Kind kind) const;

  /// Throws kServerFull.
  void expect_room(const std::string& owner, std::int64_t jobs) const;
  [[nodiscard]] bool has_jobs_for(v1::Device::Kind kind) const { return !lines_.at(kind).users.empty(); }
  [[nodiscard]] int count_queued() const { return static_cast<int>(queued_.size()); }

  /// For its owner to read. Empty if it is about to start.
  [[nodiscard]] std::string waiting_reason(const v1::Job& job) const;
  [[nodiscard]] std::vector<v1::UserQueue> queues();

 private:
  struct UserJobs {
    int count = 0;  // with those that wait for other jobs, and so are not in the lane
    Lane lane;
    bool lacks_room = false;
  };

  /// For one kind of device.
  struct Line {
    FairShare share;
    std::map<std::string, UserJobs> users{};
  };

  struct Queued {
    v1::Problem::Device requested;
    std::optional<Lane::Place> place;
  };

  void charge_time();
  [[nodiscard]] bool has_room_for_next(const std::string& owner, const Lane& lane, std::int64_t memory_bytes) const;
  [[nodiscard]] bool stands_in_the_way(const Slot& slot) const;
  [[nodiscard]] static std::vector<std::string> in_turn(const Line& line);
  [[nodiscard]] static std::string describe_queue(const Line& line, const std::string& owner, int ahead);

  const DevicePool& pool_;
  QueueRules rules_;
  std::map<v1::Device::Kind, Line> lines_;
  std::unordered_map<std::string, Queued> queued_;
  Stopwatch uncharged_;
};

}  // namespace sim
