#pragma once

#include "kernels/core/process.h"

namespace sim::client {

/// One of Simserve's: beside this program or, for another project's, on the PATH. Empty if it is not installed.
inline fs::path installed_program(const char* name) {
  return find_program(name, {program_folder().string(), environment_variable("PATH").value_or("")});
}

}  // namespace sim::client
