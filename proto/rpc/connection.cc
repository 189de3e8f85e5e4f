#include "proto/rpc/connection.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace sim::rpc {
namespace {

using namespace std::chrono_literals;

constexpr double kQuietSeconds = 0.1;

}  // namespace

Connection::Connection(std::function<Channel()> dial, Patience patience)
    : dial_(std::move(dial)), patience_(std::move(patience)) {}

void Connection::persist(const std::function<void(const Channel&)>& action) {
  for (std::chrono::milliseconds pause = 20ms;; pause = std::min(2 * pause, 500ms)) {
    try {
      action(channel());
      note_answer();
      return;
    } catch (const Error& error) {
      if (error.reason() != Reason::kUnreachable || !may_try_again(error)) throw;
    }
    std::this_thread::sleep_for(pause);
  }
}

Channel Connection::another_channel() {
  const std::scoped_lock lock(mutex_);
  return dial_();
}

void Connection::note_answer() {
  const std::scoped_lock lock(mutex_);
  answered_ = true;
  outage_.reset();
  outage_told_ = false;
}

Channel Connection::channel() {
  const std::scoped_lock lock(mutex_);
  if (!channel_) channel_ = dial_();
  if (!answered_ && !outage_) outage_.emplace();  // a server that hangs has had its time once the call gives up
  return channel_;
}

bool Connection::may_try_again(const Error& cause) {
  const std::scoped_lock lock(mutex_);
  const double seconds = answered_ ? patience_.later_seconds : patience_.first_seconds;
  if (!outage_) outage_.emplace();
  if (outage_->seconds() >= seconds) return false;
  if (patience_.on_outage && outage_->seconds() > kQuietSeconds && !std::exchange(outage_told_, true))
    patience_.on_outage(cause, seconds);
  channel_.reset();
  return true;
}

}  // namespace sim::rpc
