#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "kernels/device/replay.h"

namespace sim::spectral {

using Launches = std::vector<std::function<void()>>;

/// A routine's launches, in the three parts of Passes, played as recordings. Borrows the back end.
template <class Backend>
class Program {
 public:
  Program(Backend& backend, Launches opening, Launches middle, Launches closing)
      : backend_(backend), opening_(std::move(opening)), middle_(std::move(middle)), closing_(std::move(closing)) {}

  void run(std::int64_t times) {
    if (times <= 0 || closing_.empty()) return;
    if (times == 1) return once_.run(backend_, [this] { queue(opening_, 1), queue(closing_, 1); });
    queue(opening_, 1);
    for (; times > kBurst; times -= kBurst) burst_.run(backend_, [this] { queue(middle_, kBurst); });
    queue(middle_, times - 1);
    queue(closing_, 1);
  }

 private:
  static constexpr int kBurst = 8;

  static void queue(const Launches& launches, std::int64_t times) {
    for (; times > 0; --times) {
      for (const std::function<void()>& launch : launches) launch();
    }
  }

  Backend& backend_;
  Launches opening_;
  Launches middle_;
  Launches closing_;
  Replay once_;
  Replay burst_;
};

}  // namespace sim::spectral
