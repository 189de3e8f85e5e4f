#pragma once

#include <string>
#include <vector>

#include "server/config/settings.h"
#include "sim/worker/v1/worker_service.pb.h"

namespace sim {

/// simworker with these options, and those that the settings give every worker.
std::vector<std::string> worker_command(const Settings& settings, std::vector<std::string> options);

/// Asks a short-lived simworker which devices there are, so that the daemon never loads CUDA. If the GPU's driver
/// hangs or crashes that worker, the list has the CPU and says so.
worker::v1::DeviceList discover_devices(const Settings& settings);

}  // namespace sim
