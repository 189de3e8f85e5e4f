#include "server/supervisor/signals.h"

#include <cmath>
#include <ctime>
#include <initializer_list>

namespace sim {

Signals::Signals() {
  sigemptyset(&blocked_);
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) {
    std::signal(signal, SIG_DFL);  // a parent that ignores SIGCHLD would hide how workers end
    sigaddset(&blocked_, signal);
  }
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) {  // not under nohup
    std::signal(SIGHUP, SIG_DFL);
    sigaddset(&blocked_, SIGHUP);
  }
  pthread_sigmask(SIG_BLOCK, &blocked_, nullptr);
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
}

int Signals::await(double seconds) const {
  const timespec timeout{.tv_sec = static_cast<std::time_t>(seconds),
                         .tv_nsec = static_cast<long>(std::fmod(seconds, 1) * 1e9)};
  const int signal = sigtimedwait(&blocked_, nullptr, &timeout);
  return signal < 0 || signal == SIGCHLD ? 0 : signal;
}

}  // namespace sim
