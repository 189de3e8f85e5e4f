#pragma once

#include <string>

#include "server/ranks/placement.h"

namespace sim {

/// Runs this rank's solver for the worker at that socket, until it says to end. On any error, it ends the process.
void serve_worker(Network& network, NodePlace place, const std::string& socket);

}  // namespace sim
