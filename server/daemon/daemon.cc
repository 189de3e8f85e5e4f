#include "server/daemon/daemon.h"

#include <spdlog/spdlog.h>

#include <csignal>

#include "kernels/core/fail.h"
#include "kernels/core/process.h"
#include "kernels/core/text.h"
#include "kernels/core/version.h"
#include "server/access/server_identity.h"
#include "server/access/users.h"
#include "server/api/endpoints.h"
#include "server/api/stream_limit.h"
#include "server/check/checker.h"
#include "server/daemon/discovery.h"
#include "server/daemon/housekeeper.h"
#include "server/daemon/supervisor.h"
#include "server/grader/grading.h"
#include "server/store/quotas.h"
#include "server/store/tuning_store.h"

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
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) {  // not under nohup
    std::signal(SIGHUP, SIG_DFL);
    sigaddset(&signals, SIGHUP);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  return signals;
}

void log_devices(const worker::v1::DeviceList& devices) {
  for (const v1::Device& device : devices.devices()) {
    spdlog::info("device {}: {}, {}", device.id(), device.name(), format_size(device.memory_bytes()));
  }
  if (!devices.no_gpu_reason().empty())
    spdlog::log(devices.gpu_broken() ? spdlog::level::err : spdlog::level::info, "no GPU: {}", devices.no_gpu_reason());
}

QueueRules rules_for(const Settings& settings, const DataFolder& data, Quotas& quotas, ContestTable& contests) {
  return {
      .most_queued = settings.limits.queued_jobs(),
      .fair_share_seconds = settings.fair_share_seconds,
      .lack_of_disk = [&](const std::string& /*owner*/, std::int64_t bytes) { return as_utf8(data.problem(bytes)); },
      .lack_of_quota =
          [&](const std::string& owner, std::int64_t bytes) {
            return quotas.lack_of_room(owner, bytes + kBytesBesideFields, "its result");
          },
      .on_grading = std::bind_front(follow_grading, std::ref(contests))};
}

// The main thread's work.
class MainLoop {
 public:
  MainLoop(const Parts& parts, Endpoints& endpoints, Supervisor& supervisor, const sigset_t& signals)
      : parts_(parts), endpoints_(endpoints), supervisor_(supervisor), signals_(signals) {}

  /// Returns why it stopped.
  const char* serve() {
    const std::optional<double> idle_seconds = parts_.settings.idle_exit_seconds;
    while (tick()) {
      if (idle_seconds && parts_.activity.idle_seconds() > *idle_seconds) return "idle";
    }
    return "asked to by a signal";
  }

  /// Gives running jobs the time to checkpoint, unless another signal comes.
  void wind_down() {
    supervisor_.wind_down();
    for (const Stopwatch waiting; supervisor_.has_workers();) {
      if (waiting.seconds() < parts_.settings.stop_seconds && tick()) continue;
      spdlog::warn("not waiting for the workers; their jobs will go on from their last checkpoints");
      return;
    }
  }

 private:
  // Returns false on a signal to stop.
  bool tick() {
    constexpr timespec kTick{.tv_sec = 0, .tv_nsec = 200'000'000};
    const int signal = sigtimedwait(&signals_, nullptr, &kTick);
    if (signal == SIGINT || signal == SIGTERM) return false;
    if (signal == SIGHUP && !supervisor_.is_winding_down()) return false;  // a closing terminal sends two
    supervisor_.tend();
    look_at_data_folder(parts_);
    const v1::ServerStatus status = parts_.queue.status();
    endpoints_.set_healthy(status.healthy());
    if (status.queued_jobs() + status.running_jobs() > 0) parts_.activity.touch();
    return true;
  }

  const Parts& parts_;
  Endpoints& endpoints_;
  Supervisor& supervisor_;
  sigset_t signals_;
};

}  // namespace

void run_daemon(const Settings& settings) {
  const bool with_tls = std::ranges::any_of(addresses_of(settings),
                                            [&](const rpc::Address& address) { return needs_tls(settings, address); });
  const tls::Identity identity = with_tls ? server_identity(settings) : tls::Identity();
  const sigset_t signals = block_signals();
  DataFolder data(settings.data);
  Database database(data.database(), [&] { return data.disk().free_reserve(); });
  Users users(database, settings.quota_bytes, own_certificate(settings));
  ArrayStores arrays(data);
  Collector collector(database, arrays);
  ReferenceStore references(data, database, program_folder().parent_path() / "share/simserve/references");
  Quotas quotas(arrays, collector, references, [&](const std::string& owner) { return users.quota_of(owner); });
  const Checker checker(arrays, references);
  const worker::v1::DeviceList devices = discover_devices(settings);
  log_devices(devices);
  ContestTable contests(database);
  JobQueue queue(database, devices, rules_for(settings, data, quotas, contests));
  Activity activity;
  StreamLimit transfers("transfers", settings.limits.open_transfers());
  TuningStore tunings(data.tunings());
  const Parts parts{settings, data,    database, users, arrays,   collector, references,
                    quotas,   checker, contests, queue, activity, transfers, tunings};
  look_at_data_folder(parts);

  Endpoints endpoints(parts, identity);
  Supervisor supervisor(parts, devices, [&](Descriptor connection) { endpoints.accept_worker(std::move(connection)); });
  const std::unique_ptr<JobQueue, void (*)(JobQueue*)> closer(&queue, [](JobQueue* open) { open->close(); });
  const std::jthread housekeeper = start_housekeeper(settings.retention, queue, collector, quotas, data.disk());
  supervisor.tend();
  spdlog::info("simserve {} is listening on {}, with its data in {}", version(), endpoints.public_addresses(),
               data.root().string());
  MainLoop loop(parts, endpoints, supervisor, signals);
  spdlog::info("stopping: {}", loop.serve());
  loop.wind_down();
}

}  // namespace sim
