#pragma once

// Amounts as people type them. Each function refuses anything else, with an example.

#include <cstdint>
#include <string>

namespace sim::client {

/// "50G" and "50 GiB" count in 1024s, and "50GB" in 1000s. Only 0 needs no unit.
std::int64_t parse_bytes(const std::string& text);

/// "90", "90s", "15m", "2h", "1.5d" or "01:30:00".
double parse_seconds(const std::string& text);

}  // namespace sim::client
