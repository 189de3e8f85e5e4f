#include "server/worker/heartbeat.h"

#include <cstdio>
#include <cstdlib>

namespace sim {

Heartbeat::Heartbeat(const DaemonLink& daemon, const worker::v1::Attempt& attempt) : daemon_(daemon) {
  *report_.mutable_attempt() = attempt;
  thread_ = std::jthread([this](const std::stop_token& done) { beat(done); });
}

void Heartbeat::set_progress(const v1::Progress& progress) {
  const std::scoped_lock lock(mutex_);
  *report_.mutable_progress() = progress;
}

void Heartbeat::add_warning(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  report_.add_warnings(text);
}

void Heartbeat::beat(const std::stop_token& done) try {
  constexpr std::chrono::milliseconds kPeriod{100};
  while (true) {
    std::unique_lock lock(mutex_);
    if (pause_.wait_for(lock, done, kPeriod, [&] { return done.stop_requested(); })) return;
    const worker::v1::HeartbeatRequest report = report_;
    lock.unlock();
    if (!daemon_.send(report)) told_to_stop_ = true;
  }
} catch (const std::exception& exception) {
  std::fprintf(stderr, "simworker: lost the daemon: %s\n", exception.what());
  std::_Exit(EXIT_FAILURE);
}

}  // namespace sim
