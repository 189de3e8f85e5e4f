#pragma once

#include <string>
#include <vector>

#include "kernels/core/file.h"

namespace sim::client {

struct WrittenToolkit {
  std::vector<std::string> written;
  std::vector<std::string> kept;  ///< the sample's files that a student has changed
};

/// Writes the library, the practice problems' answers and the sample. Only with `replace` does it undo a student's
/// work.
WrittenToolkit write_toolkit(const fs::path& folder, bool replace);

}  // namespace sim::client
