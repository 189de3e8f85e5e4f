#pragma once

#include <string>
#include <vector>

#include "server/config/slurm_settings.h"

namespace sim::slurm {

/// What sbatch is given for each allocation of a section.
struct BatchJob {
  const SlurmSettings& settings;
  std::string server;  ///< HOST:PORT
  bool runs_cpu_jobs;
  double stop_seconds;  ///< for a checkpoint

  /// But for the job's name.
  [[nodiscard]] std::vector<std::string> options(int nodes = 1) const;
  /// It goes to sbatch's standard input, so the token is on no command line and in no file of ours.
  [[nodiscard]] std::string script(const std::string& token) const;
};

/// The end of the output of a script that failed before its worker ran, from the job's comment. Else empty.
std::string errors_in(const std::string& comment);

}  // namespace sim::slurm
