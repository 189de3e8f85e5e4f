#pragma once

#include <string>
#include <vector>

#include "kernels/core/file.h"

namespace sim::judge {

/// What a sandbox shows of this host: its programs and libraries, and the GPUs of a run.
struct View {
  fs::path bubblewrap;
  /// For bubblewrap: the mounts, which are all read-only but for devices, and the environment.
  std::vector<std::string> options;
  /// The program with which nvcc finds out what -arch=native means, if there is one.
  fs::path device_query;
};

/// Throws kJudgeFault without bubblewrap, or without a folder that is to be shown.
View survey_host(const std::vector<fs::path>& shown, const std::vector<fs::path>& hidden,
                 const std::vector<std::string>& gpu_ids);

}  // namespace sim::judge
