#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "server/worker/daemon_link.h"

namespace sim {

/// Reports an attempt's progress from a thread of its own, so that the run never waits for the daemon.
/// Ends the process if the daemon has gone: nothing that the worker computed could be recorded.
class Heartbeat {
 public:
  Heartbeat(const DaemonLink& daemon, const worker::v1::Attempt& attempt);

  void set_progress(const v1::Progress& progress);
  void add_warning(const std::string& text);
  [[nodiscard]] bool told_to_stop() const { return told_to_stop_; }

 private:
  void beat(const std::stop_token& done);

  const DaemonLink& daemon_;
  std::mutex mutex_;
  worker::v1::HeartbeatRequest report_;  // guarded by mutex_
  std::condition_variable_any pause_;
  std::atomic<bool> told_to_stop_ = false;
  std::jthread thread_;  // last, so that it ends first
};

}  // namespace sim
