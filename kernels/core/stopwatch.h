#pragma once

#include <chrono>

namespace sim {

/// Wall time since construction or the last lap.
class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  /// Returns the time so far and starts again.
  double lap() {
    const double elapsed = seconds();
    restart();
    return elapsed;
  }

  void restart() { start_ = Clock::now(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace sim
