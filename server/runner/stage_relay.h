#pragma once

#include <map>
#include <string>

#include "kernels/core/stopwatch.h"
#include "kernels/device/instruments.h"
#include "server/runner/run_loop.h"

namespace sim {

/// While it lives, passes the stages of one step to a sink. A name that comes again gets a number: "cells.c.2".
class StageRelay final : public StageLog {
 public:
  static constexpr int kMostStages = 256;

  explicit StageRelay(RunSink& sink) : sink_(sink) {}

  void add(const std::string& name, ArraySource& values) override {
    if (++count_ > kMostStages) return;
    const Stopwatch watch;
    const Timer timer("dump");
    const int times = ++times_seen_[name];
    sink_.stage(times == 1 ? name : name + "." + std::to_string(times), values);
    seconds_ += watch.seconds();
  }

  [[nodiscard]] bool dropped_some() const { return count_ > kMostStages; }
  /// That the sink has taken.
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  RunSink& sink_;
  std::map<std::string, int> times_seen_;
  std::int64_t count_ = 0;
  double seconds_ = 0;
  Install<StageLog> installed_{&Instruments::stages, this};
};

}  // namespace sim
