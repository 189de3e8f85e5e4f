#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "kernels/core/error.h"
#include "kernels/core/stopwatch.h"

namespace grpc {
class Channel;
}

namespace sim::rpc {

using Channel = std::shared_ptr<grpc::Channel>;

/// How long to keep trying a server that cannot be reached.
struct Patience {
  double first_seconds = 0;  ///< before it has ever answered
  double later_seconds = 0;
  std::function<void(const Error& cause, double seconds)> on_outage{};  ///< once for each, if it lasts a moment
};

/// The way to a daemon, which is made again if the daemon restarts. Any thread may use it.
class Connection {
 public:
  /// `dial` may throw kUnreachable.
  explicit Connection(std::function<Channel()> dial, Patience patience = {});

  /// Calls `action` until it does not throw kUnreachable, or patience ends. So it must be safe to repeat.
  void persist(const std::function<void(const Channel&)>& action);

  /// For use within persist(). One thread reads all calls of a channel, so large transfers each want their own.
  [[nodiscard]] Channel another_channel();

  /// Ends an outage. persist() does so when its action returns; a long action should whenever it gets on.
  void note_answer();

 private:
  [[nodiscard]] Channel channel();
  [[nodiscard]] bool may_try_again(const Error& cause);

  std::function<Channel()> dial_;
  Patience patience_;
  std::mutex mutex_;  // guards all below
  Channel channel_;
  std::optional<Stopwatch> outage_;
  bool answered_ = false;
  bool outage_told_ = false;
};

}  // namespace sim::rpc
