#pragma once

#include "server/sandbox/orders.h"

namespace sim::sandbox {

/// Limits the calling process and all that it starts, for good. Throws if it cannot.
void confine(const Limits& limits);

}  // namespace sim::sandbox
