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

/// Is the other end of such a stream, with the daemon's settings, until the process is ended.
void serve_bare_stream(const std::string& address);

}  // namespace sim::testing
