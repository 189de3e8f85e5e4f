#include "server/worker/checkpoints.h"

#include <fmt/format.h>

#include "kernels/core/version.h"
#include "proto/spec/messages.h"

namespace sim {
namespace {

// About what a checkpoint costs.
constexpr double kFixedSeconds = 0.01;
constexpr double kBytesPerSecond = 500e6;
// The one at the end may add a tenth to a job's time. A job that is too short for that is quick to run again.
constexpr double kRunPerCost = 10;

double cost_of(const SavedState& state) {
  double bytes = 0;
  for (const auto& [name, array] : state.arrays) bytes += static_cast<double>(array->info().bytes());
  return kFixedSeconds + bytes / kBytesPerSecond;
}

}  // namespace

bool CheckpointClock::is_due(const Pause& pause) const {
  if (pause.finished && !at_fork_too_) return false;
  if (unsaved_.seconds() >= period_seconds_) return true;
  return pause.at_fork && at_fork_too_ && unsaved_.seconds() >= kRunPerCost * cost_of(pause.save());
}

worker::v1::Checkpoint store_state(const Pause& pause, const DeviceInfo& device, const rpc::RemoteArrays& arrays) {
  const SavedState state = pause.save();
  worker::v1::Checkpoint checkpoint;
  checkpoint.set_step(static_cast<int>(pause.now.step));
  checkpoint.mutable_numbers()->insert(state.numbers.begin(), state.numbers.end());
  for (const auto& [name, array] : state.arrays)
    (*checkpoint.mutable_arrays())[name] = spec::to_message(arrays.upload(*array));
  checkpoint.set_version(version());
  checkpoint.set_device_name(device.name);
  return checkpoint;
}

SavedState open_state(const worker::v1::Checkpoint& checkpoint, const rpc::RemoteArrays& arrays) {
  return {{checkpoint.numbers().begin(), checkpoint.numbers().end()},
          spec::open_all(checkpoint.arrays(), [&](const StoredArray& array) { return arrays.open(array); })};
}

std::string warning_about(const worker::v1::Checkpoint& checkpoint, const DeviceInfo& device) {
  if (checkpoint.version() == version() && checkpoint.device_name() == device.name) return "";
  return fmt::format(
      "the run up to step {} was by version {} on {}, and the rest is by {} on {}, so its rounding may differ from an "
      "unbroken run's",
      checkpoint.step(), checkpoint.version(), checkpoint.device_name(), version(), device.name);
}

}  // namespace sim
