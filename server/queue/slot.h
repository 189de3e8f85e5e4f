#pragma once

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/stopwatch.h"
#include "sim/v1/job.pb.h"
#include "sim/v1/server_service.pb.h"

namespace sim {

/// Where a device is. By default, on the daemon's own host.
struct Seat {
  std::string host_id{};
  bool allocated = false;              ///< by Slurm
  double lifetime_seconds = HUGE_VAL;  ///< the most that it stays
  int nodes =
      1;  ///< of its allocation. With more, a device stands for one on each, and serves only jobs that span them.
};

/// What a job's next attempt takes.
struct Need {
  std::int64_t memory_bytes = 0;  ///< on each device
  int devices = 1;                ///< of one model, on one host or in one allocation
  bool spans_nodes = false;       ///< whether it could
};

struct Slot;

/// A device's present worker, and the job that it holds.
struct Shift {
  std::string worker_id{};  ///< empty while the device has no worker
  int pid = 0;
  bool ready = false;                         ///< the worker has asked for a job
  bool overdue = false;                       ///< it should have by now
  std::condition_variable* asking = nullptr;  ///< wakes it, while it is waiting for one
  bool polling = false;                       ///< for room on the disk
  bool has_worked = false;
  bool told_to_leave = false;  ///< its device to another slot's job
  std::string last_exit{};
  std::string held_back{};  ///< why its next job could not be stored

  std::optional<v1::Job> job{};         ///< held until the worker lets go, even once it is cancelled
  std::vector<Slot*> partners{};        ///< the twins that the job has beside this device
  v1::Progress progress{};              ///< the latest; it is stored only when the job ends
  std::vector<std::string> warnings{};  ///< of this attempt
  std::int64_t heartbeats = 0;
  std::int64_t pulse = 0;
};

/// A device, with what outlasts its workers.
struct Slot : Shift {
  v1::Device device;
  std::string label;
  Seat seat;
  std::vector<Slot*> twins;  ///< the other devices of its model on its host
  const Slot* last_borrower = nullptr;
  std::optional<std::string> drain_reason;  ///< set while it is drained
  bool leaving = false;                     ///< with its host
  bool ever_worked = false;
  Stopwatch idle;  ///< since it last held a job, or had a new worker ready

  [[nodiscard]] bool is_remote() const { return !seat.host_id.empty(); }
  [[nodiscard]] bool takes_jobs() const { return !drain_reason && !leaving; }
  /// The slot whose job has this one's device too. Null if there is none.
  [[nodiscard]] const Slot* borrower() const;
  /// Its borrower, or else itself.
  [[nodiscard]] const Slot& user() const { return borrower() == nullptr ? *this : *borrower(); }
  /// Whether it would take a job at this moment.
  [[nodiscard]] bool is_free() const { return asking != nullptr && takes_jobs() && borrower() == nullptr; }
  /// With its twins.
  [[nodiscard]] int devices_a_node() const { return static_cast<int>(twins.size()) + 1; }
  [[nodiscard]] int nodes_for(const Need& need) const;
  /// How many of its twins such a job would take.
  [[nodiscard]] int partners_for(const Need& need) const { return std::min(need.devices, devices_a_node()) - 1; }
  /// Whether it could run such a job, once its twins are free.
  [[nodiscard]] bool suits(const Need& need) const;
  [[nodiscard]] int count_twins_in_use() const;
  [[nodiscard]] std::vector<Slot*> free_twins() const;

  void wake() const {
    if (asking != nullptr) asking->notify_one();
  }

  /// "the GPU (NVIDIA H200)", with any other host's name.
  [[nodiscard]] std::string title() const;
  /// Why it could not take a job now, for this user to read. Empty if it could.
  [[nodiscard]] std::string obstacle(const std::string& reader) const;
  [[nodiscard]] v1::WorkerStatus status() const;
};

/// The slot's job, if there is a slot and the job is still meant to run.
v1::Job* running_job(Slot* slot);

}  // namespace sim
