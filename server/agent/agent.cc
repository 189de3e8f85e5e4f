#include "server/agent/agent.h"

#include <grpc/grpc.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/core/process.h"
#include "kernels/core/text.h"
#include "kernels/core/version.h"
#include "proto/tls/token.h"
#include "server/agent/remote_roster.h"
#include "server/supervisor/discovery.h"
#include "server/supervisor/signals.h"
#include "server/supervisor/supervisor.h"

namespace sim {
namespace {

constexpr const char* kTokenVariable = "SIMWORKER_TOKEN";
constexpr std::int64_t kMostTokenFileBytes = 4096;
constexpr double kSecondsBetweenCheckIns = 0.5;
constexpr double kMostSecondsBetweenTries = 5;

rpc::Login login_for(const AgentOptions& options) {
  rpc::Login login;
  if (!options.token_file.empty()) {
    const std::string text = read_file(options.token_file, kMostTokenFileBytes);
    login.set_token(within(options.token_file, [&] { return tls::read_token(text); }));
  } else if (const std::optional<std::string> text = environment_variable(kTokenVariable)) {
    login.set_token(within(kTokenVariable, [&] { return tls::read_token(*text); }));
  } else {
    refuse("give a worker token in {} or with --token-file; `simctl worker add NAME` makes one", kTokenVariable);
  }
  ::unsetenv(kTokenVariable);  // NOLINT(concurrency-mt-unsafe): there is one thread yet
  if (!options.authority_file.empty()) login.set_authority(tls::read_certificates(options.authority_file));
  return login;
}

worker::v1::DeviceList devices_for(const AgentOptions& options) {
  const int sharing = std::max(options.cpu_workers, 1);
  worker::v1::DeviceList list =
      options.gpus == 0 ? discover_cpu(sharing) : discover_devices(sharing, WorkerPatience().stall_seconds);
  int gpus = 0;
  for (const v1::Device& device : std::exchange(*list.mutable_devices(), {})) {
    const bool is_gpu = device.kind() == v1::Device::GPU;
    if (is_gpu ? gpus == options.gpus : options.cpu_workers == 0) continue;
    *list.add_devices() = device;
    gpus += is_gpu ? 1 : 0;
  }
  const std::string why = list.no_gpu_reason().empty() ? "" : ": " + list.no_gpu_reason();
  if (const int wanted = options.gpus.value_or(0); gpus < wanted)
    refuse("--gpus {}: this host shows {}{}", wanted, count_of(gpus, "GPU"), why);
  if (list.devices().empty()) refuse("--cpu-workers 0 leaves this host no device{}", why);
  return list;
}

class Agent {
 public:
  explicit Agent(const AgentOptions& options) : options_(options), login_(login_for(options)) {
    request_.set_version(version());
    request_.set_name(as_utf8(options.name.empty() ? host_name() : options.name));
    request_.set_process_key(tls::random_hex(16));
    *request_.mutable_devices() = devices_for(options);
    if (options.idle_seconds) request_.set_idle_seconds(*options.idle_seconds);
    request_.set_nodes(options.nodes);
    request_.set_validate_only(options.check);
    if (!options.check) log_devices(request_.devices());
  }

  void run() {
    const double patience = options_.idle_seconds.value_or(options_.check ? 0 : HUGE_VAL);
    while (!leaving_) {
      try {
        stay();
      } catch (const Error& error) {
        if (leaving_) return;
        const bool may_pass = error.reason() == Reason::kUnreachable || error.reason() == Reason::kWrongState;
        if (!may_pass || absent_.seconds() >= patience) throw Error(error.reason(), explain(error));
        if (std::exchange(last_failure_, error.what()) != error.what() && !options_.check)
          spdlog::warn("{}; trying again", printable(explain(error)));
      }
      if (!leaving_) await(std::clamp(absent_.seconds() / 4, 0.1, kMostSecondsBetweenTries));
    }
  }

 private:
  [[nodiscard]] std::string explain(const Error& error) const {
    const bool distrusts = std::string_view(error.what()).find("certificate verify") != std::string_view::npos;
    return fmt::format("{}{}: {}{}", error.reason() == Reason::kUnreachable ? "cannot reach " : "", options_.server,
                       error.what(), distrusts ? "; give its certificate's authority with --ca FILE" : "");
  }

  // Until it leaves, or the daemon stops.
  void stay() {
    RemoteRoster roster(options_.server, login_, request_);
    if (options_.check) {
      fmt::print("{} accepts {}, with {}\n", options_.server, request_.name(),
                 count_of(request_.devices().devices_size(), "device"));
      leaving_ = true;
      return;
    }
    spdlog::info("joined {}", options_.server);
    last_failure_.clear();
    serve(roster);
    if (leaving_) roster.leave();
  }

  void serve(RemoteRoster& roster) {
    std::vector<std::string> command = worker_command(std::max(options_.cpu_workers, 1));
    command.insert(command.end(), {"--server", options_.server});
    Supervisor supervisor(roster, request_.devices(), std::move(command), roster.patience());
    Stopwatch winding_down;
    do {
      const worker::v1::CheckInResponse& order = check_in(roster);
      const bool asked_to_leave = leaving_;
      absent_.restart();
      leaving_ = leaving_ || order.leave();
      if (!supervisor.is_winding_down() && (leaving_ || order.stopping())) {
        spdlog::info("{}", cause_of_end(order, asked_to_leave));
        supervisor.wind_down();
        winding_down.restart();
      }
      supervisor.tend();
      if (supervisor.is_winding_down() && !supervisor.has_workers()) return;
      await(kSecondsBetweenCheckIns);
    } while (!supervisor.is_winding_down() || (interrupts_ < 2 && winding_down.seconds() < roster.stop_seconds()));
    spdlog::warn("not waiting for the workers; their jobs will go on from their last checkpoints");
  }

  // Jobs go on while the connection is down, for as long as the daemon would wait for this host.
  const worker::v1::CheckInResponse& check_in(RemoteRoster& roster) {
    const double patience = std::min(roster.patience().silence_seconds, options_.idle_seconds.value_or(HUGE_VAL));
    for (const Stopwatch trying; true; await(kSecondsBetweenCheckIns)) {
      try {
        return roster.check_in(leaving_);
      } catch (const Error& error) {
        if (error.reason() != Reason::kUnreachable || leaving_ || trying.seconds() >= patience) throw;
      }
    }
  }

  static const char* cause_of_end(const worker::v1::CheckInResponse& order, bool asked_to_leave) {
    if (asked_to_leave) return "leaving: asked to by a signal";
    return order.leave() ? "leaving: idle" : "the server is stopping";
  }

  // Slurm may send SIGTERM twice, so only a second Ctrl-C cuts the wait for checkpoints short.
  void await(double seconds) {
    const int signal = signals_.await(seconds);
    leaving_ = leaving_ || signal != 0;
    interrupts_ += signal == SIGINT ? 1 : 0;
  }

  const AgentOptions& options_;
  Signals signals_;
  rpc::Login login_;
  worker::v1::JoinRequest request_;
  Stopwatch absent_;  // since the daemon last answered
  std::string last_failure_;
  bool leaving_ = false;
  int interrupts_ = 0;
};

}  // namespace

void run_agent(const AgentOptions& options) {
  if (within("--server", [&] { return rpc::Address(options.server); }).is_socket())
    refuse("--server: a worker dials HOST:PORT, as `simctl worker add` prints it");
  spdlog::set_default_logger(spdlog::stderr_color_mt("simworker"));
  shorten_openmp_spinning();
  Agent agent(options);
  grpc_init();  // never undone: winding gRPC down can wait ten seconds for a poller
  agent.run();
}

}  // namespace sim
