#include "server/daemon/daemon.h"

#include <spdlog/spdlog.h>

#include "kernels/core/fail.h"
#include "kernels/core/process.h"
#include "kernels/core/text.h"
#include "kernels/core/version.h"
#include "server/access/server_identity.h"
#include "server/access/users.h"
#include "server/api/endpoints.h"
#include "server/api/server_status.h"
#include "server/api/stream_limit.h"
#include "server/check/checker.h"
#include "server/daemon/housekeeper.h"
#include "server/daemon/local_roster.h"
#include "server/grader/grading.h"
#include "server/preview/live_previews.h"
#include "server/remote/hosts.h"
#include "server/slurm/allocator.h"
#include "server/store/quotas.h"
#include "server/store/tuning_store.h"
#include "server/supervisor/discovery.h"
#include "server/supervisor/signals.h"
#include "server/supervisor/supervisor.h"
#include "server/web/site.h"

namespace sim {
namespace {

constexpr int kDrawingsAtOnce = 4;

worker::v1::DeviceList own_devices(const Settings& settings) {
  worker::v1::DeviceList devices;
  if (settings.local_workers) {
    devices = discover_devices(settings.cpu_workers, settings.patience.stall_seconds);
    log_devices(devices);
  } else {
    devices.set_no_gpu_reason(settings.slurm.empty() ? "none of its workers has one" : "it asks Slurm for none");
  }
  return devices;
}

bool has_remote_jobs(const v1::ServerStatus& status) {
  return std::ranges::any_of(status.workers(), [](const v1::WorkerStatus& worker) {
    return !worker.device().host().empty() && worker.state() == v1::WorkerStatus::BUSY;
  });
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
      .on_grading = std::bind_front(follow_grading, std::ref(contests)),
      .supplies = slurm::supplies_of(settings)};
}

// The main thread's work.
class MainLoop {
 public:
  MainLoop(const Parts& parts, Endpoints& endpoints, Supervisor& supervisor, const Signals& signals)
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
    parts_.queue.stop_leasing();
    supervisor_.wind_down();
    for (const Stopwatch waiting; supervisor_.has_workers() || has_remote_jobs(parts_.queue.status());) {
      if (waiting.seconds() < parts_.settings.stop_seconds && tick()) continue;
      spdlog::warn("not waiting for the workers; their jobs will go on from their last checkpoints");
      return;
    }
  }

 private:
  // Returns false on a signal to stop.
  bool tick() {
    constexpr double kTickSeconds = 0.2;
    const int signal = signals_.await(kTickSeconds);
    if (signal == SIGINT || signal == SIGTERM) return false;
    if (signal == SIGHUP && !supervisor_.is_winding_down()) return false;  // a closing terminal sends two
    supervisor_.tend();
    parts_.hosts.tend();
    parts_.live_previews.tend();
    look_at_data_folder(parts_);
    const v1::ServerStatus status = parts_.queue.status();
    endpoints_.set_healthy(status.healthy());
    if (status.queued_jobs() + status.running_jobs() > 0 || parts_.allocator.has_allocations()) parts_.activity.touch();
    return true;
  }

  const Parts& parts_;
  Endpoints& endpoints_;
  Supervisor& supervisor_;
  const Signals& signals_;
};

}  // namespace

void run_daemon(const Settings& settings) {
  expect_way_for_workers(settings);
  const bool with_tls = listens_with_tls(settings);
  const std::optional<rpc::Address> web = web_address_of(settings);
  const tls::Identity identity =
      with_tls || (web && needs_tls(settings, *web)) ? server_identity(settings) : tls::Identity();
  const Signals signals;
  DataFolder data(settings.data);
  Database database(data.database(), [&] { return data.disk().free_reserve(); });
  Users users(database, settings.quota_bytes, own_certificate(settings));
  ArrayStores arrays(data);
  Collector collector(database, arrays);
  ReferenceStore references(data, database, share_folder() / "simserve/examples/references");
  Quotas quotas(arrays, collector, references, [&](const std::string& owner) { return users.quota_of(owner); });
  const Checker checker(arrays, references);
  const worker::v1::DeviceList devices = own_devices(settings);
  ContestTable contests(database);
  JobQueue queue(database, devices, rules_for(settings, data, quotas, contests));
  Activity activity;
  StreamLimit transfers("transfers", settings.limits.open_transfers());
  StreamLimit drawings("drawings", kDrawingsAtOnce);
  LivePreviews live_previews;
  TuningStore tunings(data.tunings());
  WorkerTokens worker_tokens(database, with_tls ? std::optional(tls::Certificate(identity.certificate)) : std::nullopt,
                             /*is_own=*/!settings.tls);
  Hosts hosts(settings, worker_tokens, queue, collector);
  slurm::Allocator allocator(settings, database, worker_tokens, hosts, queue);
  const Parts parts{settings,      data,    database,      users, arrays,   collector, references,
                    quotas,        checker, contests,      queue, activity, transfers, drawings,
                    live_previews, tunings, worker_tokens, hosts, allocator};
  look_at_data_folder(parts);

  web::Site site(parts, identity);
  Endpoints endpoints(parts, identity, site);
  hosts.set_address(endpoints.address_for_workers());
  LocalRoster roster(queue, collector, endpoints);
  Supervisor supervisor(roster, devices, worker_command(settings.cpu_workers), settings.patience);
  const std::unique_ptr<JobQueue, void (*)(JobQueue*)> closer(&queue, [](JobQueue* open) { open->close(); });
  const std::jthread housekeeper = start_housekeeper(settings.retention, queue, collector, quotas, data.disk());
  const std::jthread allocating = allocator.start();
  supervisor.tend();
  if (web) spdlog::info("the web page is at {}", site.url());
  spdlog::info("simserve {} is listening on {}, with its data in {}", version(), endpoints.public_addresses(),
               data.root().string());
  MainLoop loop(parts, endpoints, supervisor, signals);
  spdlog::info("stopping: {}", loop.serve());
  loop.wind_down();
}

}  // namespace sim
