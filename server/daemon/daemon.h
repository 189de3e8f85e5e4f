#pragma once

#include <string>

namespace sim {

struct DaemonOptions {
  std::string data;
  std::string listen;
  double idle_exit_seconds = 0;  ///< 0: never
};

/// Serves until SIGINT or SIGTERM, or until it has been idle for long enough. Call it before starting any thread.
void run_daemon(const DaemonOptions& options);

}  // namespace sim
