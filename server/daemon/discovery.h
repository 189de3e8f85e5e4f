#pragma once

#include <string>

#include "sim/worker/v1/worker_service.pb.h"

namespace sim {

std::string worker_program();

/// Asks a short-lived simworker which devices there are, so that the daemon never loads CUDA. If the GPU's driver
/// hangs or crashes that worker, the list has the CPU and says so.
worker::v1::DeviceList discover_devices(double patience_seconds);

}  // namespace sim
