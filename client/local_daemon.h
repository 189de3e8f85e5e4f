#pragma once

#include "proto/rpc/address.h"

namespace sim::client {

/// $XDG_DATA_HOME/simserve, or ~/.local/share/simserve.
fs::path local_data_folder();

bool local_daemon_is_running();

/// Starts the user's own daemon unless it runs already, and returns its address. It leaves again when idle.
/// Throws kUnreachable, with the daemon's last words, if it cannot start.
rpc::Address ensure_local_daemon();

}  // namespace sim::client
