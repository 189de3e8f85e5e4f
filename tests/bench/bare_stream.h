#pragma once

#include <cstdint>

#include "kernels/core/file.h"

namespace sim::testing {

struct Rates {
  double up = 0;  ///< in bytes a second
  double down = 0;
};

/// Of gRPC alone, on a Unix socket in `folder`, with nothing hashed or stored. Each is the better of gRPC's own
/// settings and the daemon's.
Rates time_bare_stream(const fs::path& folder, std::int64_t bytes);

}  // namespace sim::testing
