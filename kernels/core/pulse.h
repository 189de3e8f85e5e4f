#pragma once

// A count that rises whenever the process gives a device work or moves data, so that a long step can be told from a
// hang.

#include <atomic>
#include <cstdint>

namespace sim {

inline std::atomic<std::int64_t>& pulse() {
  static std::atomic<std::int64_t> count;
  return count;
}

inline void show_life() { pulse().fetch_add(1, std::memory_order_relaxed); }

}  // namespace sim
