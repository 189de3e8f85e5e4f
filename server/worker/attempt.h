#pragma once

#include <optional>

#include "kernels/device/devices.h"
#include "server/worker/heartbeat.h"

namespace sim {

/// Runs a leased job on the device, and returns its outcome, whatever went wrong, for the caller to report. By then
/// the job's memory is free. There is no outcome if the process was asked to end, and left the job at a checkpoint.
std::optional<worker::v1::ReportOutcomeRequest> run_attempt(const DaemonLink& daemon, Heartbeat& heartbeat,
                                                            const DeviceInfo& device,
                                                            const worker::v1::LeaseResponse& lease);

}  // namespace sim
