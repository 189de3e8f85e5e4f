#pragma once

#include "server/config/settings.h"

namespace sim {

/// Serves until SIGINT or SIGTERM, or until it has been idle for long enough. Call it before starting any thread.
void run_daemon(const Settings& settings);

}  // namespace sim
