#pragma once

namespace sim::sandbox {

/// As process 1 of the sandbox: takes an Order, runs the shell command within it, and reports how that ended.
void serve_as_warden(const char* command);

}  // namespace sim::sandbox
