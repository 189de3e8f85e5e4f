#pragma once

#include <optional>

#include "kernels/device/devices.h"
#include "server/worker/heartbeat.h"

namespace sim {

/// As run_attempt, for a job that is a contest's work. It has no checkpoints.
std::optional<worker::v1::ReportOutcomeRequest> run_grading(const DaemonLink& daemon, Heartbeat& heartbeat,
                                                            const DeviceInfo& device,
                                                            const worker::v1::LeaseResponse& lease);

}  // namespace sim
