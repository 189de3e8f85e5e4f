#pragma once

#include "server/access/caller.h"
#include "server/daemon/parts.h"
#include "sim/v1/server_service.pb.h"

namespace sim {

/// Tells the queue whether anything can be stored.
void look_at_data_folder(const Parts& parts);

/// Without what the caller may not see of other users.
v1::ServerStatus status_for(const Parts& parts, const Caller& caller);

}  // namespace sim
