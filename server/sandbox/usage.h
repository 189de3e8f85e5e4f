#pragma once

#include "server/sandbox/orders.h"

namespace sim::sandbox {

/// For process 1 of the sandbox: the limit that the other processes are past at this moment, if any.
Breach find_breach(const Limits& limits);

}  // namespace sim::sandbox
