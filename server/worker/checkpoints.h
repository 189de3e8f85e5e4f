#pragma once

#include <string>

#include "kernels/core/stopwatch.h"
#include "kernels/device/devices.h"
#include "proto/rpc/remote_arrays.h"
#include "server/runner/run_loop.h"
#include "sim/worker/v1/worker_service.pb.h"

namespace sim {

/// When a checkpoint is worth taking, though nobody has asked for one.
class CheckpointClock {
 public:
  CheckpointClock(double period_seconds, bool at_fork_too)
      : period_seconds_(period_seconds), at_fork_too_(at_fork_too) {}

  [[nodiscard]] bool is_due(const Pause& pause) const;
  /// After each, stored or not.
  void restart() { unsaved_.restart(); }

 private:
  double period_seconds_;
  bool at_fork_too_;
  Stopwatch unsaved_;
};

/// Uploads the run's state. The output so far is for the caller to add.
worker::v1::Checkpoint store_state(const Pause& pause, const DeviceInfo& device, const rpc::RemoteArrays& arrays);

/// Its arrays are fetched as they are read.
SavedState open_state(const worker::v1::Checkpoint& checkpoint, const rpc::RemoteArrays& arrays);

/// Empty if a run that goes on from the checkpoint here gives the bits of an unbroken one.
std::string warning_about(const worker::v1::Checkpoint& checkpoint, const DeviceInfo& device);

}  // namespace sim
