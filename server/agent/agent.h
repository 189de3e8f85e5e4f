#pragma once

#include <optional>
#include <string>

namespace sim {

/// `simworker --help` explains each.
struct AgentOptions {
  std::string server;
  std::string token_file;
  std::string authority_file;
  std::string name;
  std::optional<double> idle_seconds;
  std::optional<int> gpus;
  int cpu_workers = 1;
  int nodes = 1;  ///< of the allocation that it stands for
  bool check = false;
};

/// Keeps this host's devices at a daemon's service, over its restarts, until it is idle or a signal asks it to end.
/// Call it before starting any thread.
void run_agent(const AgentOptions& options);

}  // namespace sim
