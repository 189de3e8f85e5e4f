#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "server/queue/slot.h"
#include "sim/worker/v1/worker_service.pb.h"

namespace sim {

/// For its next attempt.
v1::Problem::Device device_wanted_by(const v1::Job& job);

/// What Slurm is asked for when jobs wait for a kind of device.
struct Supply {
  int devices = 0;  ///< of a node
  int compute_capability = 0;
  int most_nodes = 1;  ///< in all allocations of more than one
};
using Supplies = std::map<v1::Device::Kind, Supply>;

/// The devices of one kind that have not joined yet.
struct Prospect {
  /// Stands for them all, so that they can be drained. Its device is the largest that Slurm has given, or else
  /// boundless.
  Slot slot;
  bool awaited = false;  ///< jobs may wait for them
  int supply = 0;        ///< how many a node has; 0 if Slurm is not asked
  int most_nodes = 1;
  std::string outlook;  ///< for those who wait

  /// Of an allocation for such a job. 0 if Slurm could give none.
  [[nodiscard]] int nodes_for(const Need& need) const;
};

/// Devices of one model that a job could have together.
struct Offer {
  int devices = 1;
  std::int64_t memory_bytes = 0;  ///< of each
  const Slot* example = nullptr;

  bool operator==(const Offer& other) const { return devices == other.devices && memory_bytes == other.memory_bytes; }
};

/// The server's devices, and which job could go where. Not thread-safe.
class DevicePool {
 public:
  /// With neither devices nor supplies, jobs wait for hosts that are started by hand.
  DevicePool(const worker::v1::DeviceList& own, const Supplies& supplies);

  /// The devices have their host's name. They are drained if their prospect is.
  std::vector<Slot*> add_host(const Seat& seat, const worker::v1::DeviceList& devices);
  void remove_host(const std::string& host_id);
  [[nodiscard]] Prospect& prospect(v1::Device::Kind kind) { return prospects_.at(kind); }
  [[nodiscard]] const Prospect& prospect(v1::Device::Kind kind) const { return prospects_.at(kind); }

  /// The devices and their workers. It is healthy if none is held back, or on this host being replaced or overdue.
  [[nodiscard]] v1::ServerStatus status() const;

  void seat_worker(Slot& slot, const std::string& worker_id, int pid);
  void dismiss_worker(Slot& slot, const std::string& how);
  /// Workers whose slots are alike would choose alike, so one of them is enough; if it starts a job, wake the next.
  void wake_one_of_each_sort(const std::function<bool(v1::Device::Kind)>& has_jobs_for) const;

  /// Null if there is none.
  [[nodiscard]] Slot* with_worker(const std::string& worker_id);
  [[nodiscard]] Slot* with_job(const std::string& job_id);
  [[nodiscard]] std::vector<Slot*> on_host(const std::string& host_id);
  /// As in sim.v1.DrainRequest, and so with the prospects' slots. Throws kNotFound.
  [[nodiscard]] std::vector<Slot*> named(const std::vector<std::string>& names);

  /// These four change only as hosts come and go.
  [[nodiscard]] v1::Device::Kind kind_for(v1::Problem::Device requested) const;
  /// The most devices that one job could have within a node.
  [[nodiscard]] int widest(v1::Device::Kind kind) const;
  /// What a job of several ranks could have, widest first. Each has more memory a device than the one before.
  [[nodiscard]] std::vector<Offer> offers(v1::Device::Kind kind) const;
  /// A job that could use more devices than there are with room for it gets fewer, which any ranks then share.
  [[nodiscard]] Need need_of(v1::Problem::Device requested, const v1::Job& job) const;

  /// Of the allocations of more than one node that run a job.
  [[nodiscard]] int count_busy_nodes(v1::Device::Kind kind) const;
  /// Whether a smaller device of the slot's kind would take such a job now, and so leave this one to a larger job.
  [[nodiscard]] bool has_tighter_fit(const Slot& slot, std::int64_t memory_bytes) const;
  /// Those that will soon take a job, smallest first.
  [[nodiscard]] std::vector<const Slot*> unoccupied(v1::Device::Kind kind) const;
  /// One for each running job.
  [[nodiscard]] std::vector<std::string> owners_running(v1::Device::Kind kind, bool for_each_device = false) const;
  /// The sum over the group's running jobs.
  [[nodiscard]] double fraction_done_in(const std::string& group_id) const;
  /// Of the GPUs that there are or that Slurm gives. 0 without any.
  [[nodiscard]] int oldest_compute_capability() const;
  /// Of the host that has the most.
  [[nodiscard]] std::int64_t host_memory_bytes() const;

  /// Refuses a job that no device could ever run.
  void expect_placeable(v1::Problem::Device requested, const v1::Job& job) const;

  /// Why the job gets less than it may have: the CPU, or fewer GPUs. Empty if it does not.
  [[nodiscard]] std::string note_for(const v1::Job& job) const;

  /// Of the devices that the job fits: how many are free, and why the others are not, for its owner to read.
  [[nodiscard]] std::pair<int, std::vector<std::string>> outlook(v1::Device::Kind kind, const Need& need,
                                                                 const std::string& owner) const;

 private:
  /// Of those that there are or that are awaited.
  [[nodiscard]] const Slot* largest(v1::Device::Kind kind) const;
  /// The widest that has room for the job's ranks, or else the widest.
  [[nodiscard]] Offer offer_for(v1::Device::Kind kind, const v1::Job& job) const;

  std::list<Slot> slots_;
  std::map<std::string, Slot*> by_worker_;
  std::map<std::string, std::vector<Slot*>> by_host_;
  std::map<v1::Device::Kind, Prospect> prospects_;
  worker::v1::DeviceList survey_;
};

}  // namespace sim
