#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "server/worker/daemon_link.h"

namespace sim {

/// From now on, SIGTERM only makes asked_to_end() true.
void catch_sigterm();
bool asked_to_end();

/// Reports life and progress from a thread of its own, so that the run never waits for the daemon. Ends the process
/// if the daemon has gone, as nothing could be recorded, and if it is asked to end between jobs.
class Heartbeat {
 public:
  explicit Heartbeat(const DaemonLink& daemon);

  void begin(const worker::v1::Attempt& attempt);
  void end();

  void set_progress(const v1::Progress& progress);
  void add_warning(const std::string& text);
  /// What someone is waiting to see of the job, unless a preview is still on its way.
  [[nodiscard]] std::optional<v1::Preview::View> wanted_view();
  void set_preview(v1::Preview preview);
  /// Of the attempt that was last begun.
  [[nodiscard]] bool told_to_stop() const { return told_to_stop_; }

 private:
  void beat(const std::stop_token& done);

  const DaemonLink& daemon_;
  std::mutex mutex_;
  worker::v1::HeartbeatRequest report_;           // guarded by mutex_
  std::uint64_t begun_ = 0;                       // likewise
  std::optional<v1::Preview::View> wanted_view_;  // likewise
  std::condition_variable_any pause_;
  std::atomic<bool> told_to_stop_ = false;
  std::jthread thread_;  // last, so that it ends first
};

}  // namespace sim
