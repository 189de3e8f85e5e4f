#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/v1/job.pb.h"
#include "sim/v1/server_service.pb.h"
#include "sim/worker/v1/worker_service.pb.h"

namespace sim {

/// A device, its worker, and the job that it holds.
struct Slot {
  v1::Device device;
  std::string label;
  std::optional<std::string> drain_reason{};  ///< set while it is drained

  std::string worker_id{};  ///< empty while it has no worker
  int pid = 0;
  bool ready = false;    ///< the worker has asked for a job
  bool overdue = false;  ///< it should have by now
  bool asking = false;   ///< it is waiting for one at this moment
  bool has_worked = false;
  bool told_to_leave = false;  ///< its device to another slot's job
  std::string last_exit{};
  std::string held_back{};  ///< why its next job could not be stored

  std::optional<v1::Job> job{};         ///< held until the worker lets go, even once it is cancelled
  std::string partner_id{};             ///< the device that the job has beside this one
  v1::Progress progress{};              ///< the latest; it is stored only when the job ends
  std::vector<std::string> warnings{};  ///< of this attempt
  std::uint64_t heartbeats = 0;
  std::int64_t pulse = 0;
};

/// The slot's job, if there is a slot and the job is still meant to run.
v1::Job* running_job(Slot* slot);

/// For its next attempt.
v1::Problem::Device device_wanted_by(const v1::Job& job);

/// What tells whether a worker is hung.
struct Vitals {
  std::uint64_t heartbeats = 0;
  std::int64_t pulse = 0;
  bool ready = false;
  bool has_worked = false;  ///< it has been given a job
  bool holds_job = false;
  bool job_cancelled = false;
};

/// The server's devices, and which job could go where. Not thread-safe.
class DevicePool {
 public:
  explicit DevicePool(const worker::v1::DeviceList& devices);

  /// The devices and their workers. It is healthy if none is being replaced, overdue or held back.
  [[nodiscard]] v1::ServerStatus status() const;

  /// Null if there is none.
  [[nodiscard]] Slot* with_device(const std::string& device_id);
  [[nodiscard]] Slot* with_worker(const std::string& worker_id);
  [[nodiscard]] Slot* with_job(const std::string& job_id);
  /// As in sim.v1.DrainRequest. Throws kNotFound.
  [[nodiscard]] std::vector<Slot*> named(const std::vector<std::string>& names);

  [[nodiscard]] v1::Device::Kind kind_for(v1::Problem::Device requested) const;
  /// Whether a smaller device of the slot's kind would take such a job now, and so leave this one to a larger job.
  [[nodiscard]] bool has_tighter_fit(const Slot& slot, std::int64_t memory_bytes) const;
  /// Whether the job's next attempt is on two GPUs. Twins are GPUs of one model, and without any it gets one.
  [[nodiscard]] bool takes_a_pair(const v1::Job& job) const;
  /// One that is not drained.
  [[nodiscard]] bool has_twin(const Slot& slot) const;
  /// The id of one that would take a job now. Empty if there is none.
  [[nodiscard]] std::string free_twin_of(const Slot& slot) const;
  /// The slot whose job has this one's device too. Null if there is none.
  [[nodiscard]] const Slot* borrower_of(const Slot& slot) const;
  /// One for each running job.
  [[nodiscard]] std::vector<std::string> owners_running(v1::Device::Kind kind, bool for_each_device = false) const;
  /// The sum over the group's running jobs.
  [[nodiscard]] double fraction_done_in(const std::string& group_id) const;

  /// Refuses a job that no device could ever run.
  void expect_placeable(v1::Problem::Device requested, const v1::Job& job) const;

  /// Why the job gets less than it may have: the CPU, or one GPU. Empty if it does not.
  [[nodiscard]] std::string note_for(const v1::Job& job) const;

  /// Of the devices that the job fits: how many are free, and why the others are not, for its owner to read.
  [[nodiscard]] std::pair<int, std::vector<std::string>> outlook(v1::Device::Kind kind, const v1::Job& job) const;

 private:
  [[nodiscard]] const Slot* largest(v1::Device::Kind kind) const;

  [[nodiscard]] bool has_twins() const;
  [[nodiscard]] bool is_free(const Slot& slot) const;
  /// Its borrower, or else itself.
  [[nodiscard]] const Slot& user_of(const Slot& slot) const;

  std::vector<Slot> slots_;
  worker::v1::DeviceList survey_;
};

}  // namespace sim
