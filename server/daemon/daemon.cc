#include "server/daemon/daemon.h"

#include <spdlog/spdlog.h>

#include <csignal>

#include "kernels/core/fail.h"
#include "kernels/core/process.h"
#include "kernels/core/text.h"
#include "kernels/core/version.h"
#include "server/api/endpoints.h"
#include "server/check/checker.h"
#include "server/daemon/supervisor.h"

namespace sim {
namespace {

// Threads inherit the mask, so these signals reach only the main thread's sigtimedwait.
sigset_t block_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) {
    std::signal(signal, SIG_DFL);  // a parent that ignores SIGCHLD would hide how workers end
    sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  return signals;
}

void log_devices(const worker::v1::DeviceList& devices) {
  for (const v1::Device& device : devices.devices()) {
    spdlog::info("device {}: {}, {}", device.id(), device.name(), format_size(device.memory_bytes()));
  }
  if (!devices.no_gpu_reason().empty()) spdlog::info("no GPU: {}", devices.no_gpu_reason());
}

bool has_been_idle(const Parts& parts, double seconds) {
  if (const v1::ServerStatus status = parts.queue.status(); status.queued_jobs() + status.running_jobs() > 0)
    parts.activity.touch();
  return parts.activity.idle_seconds() > seconds;
}

// Returns why it stopped.
const char* serve(const Parts& parts, Supervisor& supervisor, const sigset_t& signals, double idle_exit_seconds) {
  constexpr timespec kTick{.tv_sec = 0, .tv_nsec = 200'000'000};
  while (true) {
    supervisor.tend();
    const int signal = sigtimedwait(&signals, nullptr, &kTick);
    if (signal == SIGINT || signal == SIGTERM) return "asked to by a signal";
    if (idle_exit_seconds > 0 && has_been_idle(parts, idle_exit_seconds)) return "idle";
  }
}

}  // namespace

void run_daemon(const DaemonOptions& options) {
  rpc::Address address(options.listen.empty() ? "unix:" + (fs::path(options.data) / rpc::kSocketName).string()
                                              : options.listen);
  if (!address.is_on_this_host()) {
    refuse(
        "cannot listen on {}: there is no authentication, so use unix:PATH or a loopback address such as "
        "127.0.0.1:PORT",
        address.text());
  }
  const sigset_t signals = block_signals();
  DataFolder data(options.data);
  Database database(data.database());
  ArrayStore arrays(data, kLocalOwner);
  ReferenceStore references(data, database, program_folder().parent_path() / "share/simserve/references");
  const Checker checker(arrays, references);
  const worker::v1::DeviceList devices = discover_devices();
  log_devices(devices);
  JobQueue queue(database, devices);
  Activity activity;
  const Parts parts{data, arrays, references, checker, queue, activity};

  Endpoints endpoints(parts, std::move(address));
  Supervisor supervisor(queue, devices, [&](Descriptor connection) { endpoints.accept_worker(std::move(connection)); });
  const std::unique_ptr<JobQueue, void (*)(JobQueue*)> closer(&queue, [](JobQueue* open) { open->close(); });
  spdlog::info("simserve {} is listening on {}, with its data in {}", version(), endpoints.public_address(),
               data.root().string());
  spdlog::info("stopping: {}", serve(parts, supervisor, signals, options.idle_exit_seconds));
}

}  // namespace sim
