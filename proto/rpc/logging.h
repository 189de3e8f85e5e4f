#pragma once

#include <cstdlib>

namespace sim::rpc {

/// Keeps gRPC's own log off standard error, unless GRPC_VERBOSITY is set. Call it before starting any thread.
inline void silence_library_logs() { ::setenv("GRPC_VERBOSITY", "NONE", 0); }  // NOLINT(concurrency-mt-unsafe)

}  // namespace sim::rpc
