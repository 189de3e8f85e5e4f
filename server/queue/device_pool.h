#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/stopwatch.h"
#include "server/queue/job_table.h"
#include "sim/v1/server_service.pb.h"
#include "sim/worker/v1/worker_service.pb.h"

namespace sim {

/// A device, its worker, and the job that it holds.
struct Slot {
  v1::Device device;
  std::string worker_id{};  ///< empty while it has no worker
  int pid = 0;
  bool ready = false;  ///< the worker has asked for a job
  std::string last_exit{};

  std::optional<v1::Job> job{};         ///< held until the worker lets go, even once it is cancelled
  v1::Progress progress{};              ///< the latest; it is stored only when the job ends
  std::vector<std::string> warnings{};  ///< of this attempt
  std::uint64_t heartbeats = 0;
  Stopwatch since_cancelled{};

  [[nodiscard]] v1::WorkerStatus status() const;
};

/// The server's devices, and the rules for which job may go where. Not thread-safe.
class DevicePool {
 public:
  explicit DevicePool(const worker::v1::DeviceList& devices);

  [[nodiscard]] std::vector<Slot>& slots() { return slots_; }
  [[nodiscard]] const std::string& no_gpu_reason() const { return no_gpu_reason_; }

  /// Null if there is none.
  [[nodiscard]] Slot* with_device(const std::string& device_id);
  [[nodiscard]] Slot* with_worker(const std::string& worker_id);
  [[nodiscard]] Slot* with_job(const std::string& job_id);

  [[nodiscard]] JobFilter filter_for(const Slot& slot) const;

  /// Refuses a job that no device could ever run.
  void expect_placeable(v1::Problem::Device requested, std::int64_t memory_bytes) const;

  /// Why AUTO means the CPU here. Empty if the job gets what it asked for.
  [[nodiscard]] std::string note_for(v1::Problem::Device requested) const;

  /// Why a queued job has not started. Empty if it is about to.
  [[nodiscard]] std::string waiting_reason(const v1::Job& job, const JobTable& table) const;

 private:
  [[nodiscard]] v1::Device::Kind kind_for(v1::Problem::Device requested) const;
  [[nodiscard]] const Slot* largest(v1::Device::Kind kind) const;

  std::vector<Slot> slots_;
  std::string no_gpu_reason_;
};

}  // namespace sim
