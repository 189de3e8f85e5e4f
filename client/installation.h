#pragma once

#include "kernels/core/file.h"
#include "kernels/core/process.h"

namespace sim::client {

/// Beside the folder of the programs, in a build and in every kind of install.
inline fs::path share_folder() { return program_folder().parent_path() / "share"; }

}  // namespace sim::client
