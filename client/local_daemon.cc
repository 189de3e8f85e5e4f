#include "client/local_daemon.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "client/programs.h"
#include "kernels/core/fail.h"
#include "kernels/core/process.h"
#include "kernels/core/stopwatch.h"

namespace sim::client {
namespace {

using namespace std::chrono_literals;

constexpr const char* kIdleSeconds = "600";
constexpr double kStartSeconds = 120;  // a GPU's driver can be slow to wake
constexpr double kRetrySeconds = 2;    // a daemon that is leaving holds the folder for a moment

std::string last_line(const fs::path& log) {
  std::string tail = InputFile(log).read_tail(1000);
  while (tail.ends_with('\n')) tail.pop_back();
  return tail.substr(tail.rfind('\n') + 1);
}

// Returns false if the daemon ended before it listened.
bool start_and_wait(const fs::path& data, const Descriptor& log, rpc::Address& address) {
  const fs::path program = installed_program("simserve");
  if (program.empty())
    fail(Reason::kUnreachable,
         "simserve is not installed; add the package simserve-server, or use `simctl login HOST:PORT`");
  const pid_t daemon = spawn({program.string(), "--data", data.string(), "--idle-exit",
                              environment_variable("SIMCTL_LOCAL_IDLE_SECONDS").value_or(kIdleSeconds)},
                             {{STDOUT_FILENO, log.get()}, {STDERR_FILENO, log.get()}});
  for (const Stopwatch waiting; !address.socket_is_live(); std::this_thread::sleep_for(5ms)) {
    if (::waitpid(daemon, nullptr, WNOHANG) != 0) return false;
    if (waiting.seconds() > kStartSeconds) fail(Reason::kUnreachable, "it is not listening after {} s", kStartSeconds);
  }
  return true;
}

void start(const fs::path& data, rpc::Address& address) {
  const fs::path log_path = data / "simserve.log";
  // Commands that race to start the daemon take turns. The daemon must not inherit the locked descriptor.
  const Descriptor turn(log_path, O_WRONLY | O_CREAT);
  ::flock(turn.get(), LOCK_EX);
  const Descriptor log(log_path, O_WRONLY | O_APPEND);
  for (const Stopwatch trying; !address.socket_is_live() && !start_and_wait(data, log, address);
       std::this_thread::sleep_for(200ms)) {
    if (trying.seconds() > kRetrySeconds)
      fail(Reason::kUnreachable, "{} (see {})", last_line(log_path), log_path.string());
  }
}

}  // namespace

fs::path local_data_folder() {
  if (const auto data_home = environment_variable("XDG_DATA_HOME")) return fs::absolute(*data_home) / "simserve";
  if (const auto home = environment_variable("HOME")) return fs::absolute(*home) / ".local/share/simserve";
  fail(Reason::kUnreachable, "neither XDG_DATA_HOME nor HOME is set");
}

bool local_daemon_is_running() {
  const fs::path socket = local_data_folder() / rpc::kSocketName;
  return fs::exists(socket) && rpc::Address("unix:" + socket.string()).socket_is_live();
}

rpc::Address ensure_local_daemon() try {
  const fs::path data = local_data_folder();
  create_private_folder(data);
  rpc::Address address("unix:" + (data / rpc::kSocketName).string());
  if (!address.socket_is_live()) start(data, address);
  return address;
} catch (const std::exception& exception) {
  fail(Reason::kUnreachable, "cannot start your own daemon: {}", as_error(exception).what());
}

}  // namespace sim::client
