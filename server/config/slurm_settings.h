#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/config/v1/config.pb.h"

namespace sim {

constexpr double kUsualPollSeconds = 30;
constexpr double kUsualCommandSeconds = 60;

/// A `slurm` section with its defaults filled in. sim.config.v1.Slurm explains each.
struct SlurmSettings {
  std::string partition;
  std::string account;
  int gpus;
  std::string gpu_type;
  std::optional<int> cpus;
  int minutes;
  std::vector<std::string> flags;
  std::vector<std::string> resources;  ///< of the flags for --gres
  std::vector<std::string> prologue;
  std::string command;  ///< empty for the default
  int most_allocations;
  int most_nodes;
  double idle_seconds;
  double poll_seconds;
  double retry_seconds;
  double command_seconds;
  int compute_capability;
};

/// Refuses what Slurm would misread, or what would keep the daemon from following its allocations.
std::vector<SlurmSettings> read_slurm_sections(const config::v1::Config& config);

}  // namespace sim
