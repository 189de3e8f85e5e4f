#pragma once

#include <map>
#include <mutex>
#include <string>

#include "kernels/core/stopwatch.h"
#include "server/access/caller.h"

namespace sim::web {

/// Secrets that stand for a user's credentials in a browser, which then need not keep a token. They open only the
/// web page, and end with the daemon. Any thread may use it.
class Sessions {
 public:
  [[nodiscard]] static bool is_ticket(const std::string& secret);
  [[nodiscard]] static bool is_session(const std::string& secret);

  /// A ticket works once, and only for a few minutes, as it passes through a URL.
  [[nodiscard]] std::string issue_ticket(const Caller& caller);
  [[nodiscard]] std::string open(const Caller& caller);
  /// Of a session or a ticket, which this uses up. Throws kUnauthenticated.
  [[nodiscard]] Caller holder_of(const std::string& secret);
  void close(const std::string& secret);

 private:
  struct Grant {
    Caller caller;
    double lifetime_seconds;
    Stopwatch unused{};
  };

  [[nodiscard]] std::string grant(const char* prefix, Grant given);

  std::mutex mutex_;
  std::map<std::string, Grant> grants_;  // by the hash of the secret; guarded by mutex_
};

}  // namespace sim::web
