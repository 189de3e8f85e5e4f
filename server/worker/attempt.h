#pragma once

#include "kernels/device/devices.h"
#include "server/worker/daemon_link.h"

namespace sim {

/// Runs a leased job on the device, and returns its outcome, whatever went wrong, for the caller to report.
/// By then the job's memory is free.
worker::v1::ReportOutcomeRequest run_attempt(const DaemonLink& daemon, const DeviceInfo& device,
                                             const worker::v1::LeaseResponse& lease);

}  // namespace sim
