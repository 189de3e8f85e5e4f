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
  std::string last_exit{};
  std::string held_back{};  ///< why its next job could not be stored

  std::optional<v1::Job> job{};         ///< held until the worker lets go, even once it is cancelled
  v1::Progress progress{};              ///< the latest; it is stored only when the job ends
  std::vector<std::string> warnings{};  ///< of this attempt
  std::uint64_t heartbeats = 0;
  std::int64_t pulse = 0;
};

/// The slot's job, if there is a slot and the job is still meant to run.
v1::Job* running_job(Slot* slot);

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
  /// One for each running job.
  [[nodiscard]] std::vector<std::string> owners_running(v1::Device::Kind kind) const;
  /// The sum over the group's running jobs.
  [[nodiscard]] double fraction_done_in(const std::string& group_id) const;

  /// Refuses a job that no device could ever run.
  void expect_placeable(v1::Problem::Device requested, std::int64_t memory_bytes) const;

  /// Why AUTO means the CPU here. Empty if the job gets what it asked for.
  [[nodiscard]] std::string note_for(v1::Problem::Device requested) const;

  /// Of the devices that the job fits: how many are free, and why the others are not, for its owner to read.
  [[nodiscard]] std::pair<int, std::vector<std::string>> outlook(v1::Device::Kind kind, const v1::Job& job) const;

 private:
  [[nodiscard]] const Slot* largest(v1::Device::Kind kind) const;

  std::vector<Slot> slots_;
  worker::v1::DeviceList survey_;
};

}  // namespace sim
