#include <omp.h>
#include <sys/prctl.h>
#include <CLI/CLI.hpp>

#include <csignal>
#include <cstdio>
#include <fstream>

#include "kernels/core/fail.h"
#include "kernels/core/stopwatch.h"
#include "kernels/core/text.h"
#include "kernels/core/version.h"
#include "proto/cli/manual.h"
#include "proto/rpc/logging.h"
#include "proto/spec/messages.h"
#include "proto/spec/resources.h"
#include "server/agent/agent.h"
#include "server/ranks/launcher.h"
#include "server/supervisor/worker_patience.h"
#include "server/worker/attempt.h"
#include "server/worker/grading.h"

namespace sim {
namespace {

constexpr double kSecondsToKeepMemory = 60;

v1::Device to_message(const DeviceInfo& info) {
  v1::Device device;
  device.set_kind(info.kind == DeviceKind::kGpu ? v1::Device::GPU : v1::Device::CPU);
  device.set_id(info.id);
  device.set_name(info.name);
  device.set_memory_bytes(info.memory_bytes);
  device.set_compute_capability(info.compute_capability);
  return device;
}

// The CPU, as so many devices. This thread's OpenMP team becomes one of them.
std::vector<DeviceInfo> split_cpu(int count) {
  omp_set_num_threads(std::max(omp_get_max_threads() / count, 1));
  std::vector<DeviceInfo> parts(count, describe_cpu());
  for (int index = 0; DeviceInfo & part : parts) {
    if (count > 1) part.id += std::to_string(index++);
    part.memory_bytes /= count;
  }
  return parts;
}

DeviceInfo take_device(const std::string& id, int cpu_workers) {
  if (!id.starts_with(describe_cpu().id)) return use_gpu(id);
  return split_cpu(cpu_workers).front();
}

void list_devices(const GpuSurvey& survey, int cpu_workers) {
  worker::v1::DeviceList list;
  for (const DeviceInfo& gpu : survey.gpus) *list.add_devices() = to_message(gpu);
  for (const DeviceInfo& part : split_cpu(cpu_workers)) *list.add_devices() = to_message(part);
  list.set_no_gpu_reason(survey.why_none);
  list.set_driver(survey.driver);
  list.set_gpu_broken(survey.broken);
  list.set_no_mpi_reason(as_utf8(why_no_mpi(/*allocated=*/false)));
  if (!survey.gpus.empty()) {
    for (const std::string& library : missing_gpu_libraries()) list.add_missing_libraries(library);
  }
  fmt::print("{}", spec::to_json(list));
}

// The kernel ends it with the daemon even if it hangs, and before the daemon when memory runs out.
void be_expendable() {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::ofstream("/proc/self/oom_score_adj") << 500;
}

// Whether other processes have left less of the card than this one keeps for its next job.
bool is_gpu_short() {
  const GpuMemory memory = gpu_memory();
  return memory.unused < memory.kept;
}

// Returns once it is asked to end.
void serve(const DaemonLink& daemon, const std::string& device_id, int cpu_workers) {
  Heartbeat heartbeat(daemon);  // first, as a GPU can be slow to wake
  const DeviceInfo device = take_device(device_id, cpu_workers);
  bool keeps_memory = false;
  Stopwatch idle;
  while (!asked_to_end()) {
    const worker::v1::LeaseResponse lease = daemon.lease();
    if (lease.leave_device() && device.kind == DeviceKind::kGpu) leave_gpu();
    if (lease.leave_device()) keeps_memory = false;
    if (keeps_memory && !lease.has_attempt() && (idle.seconds() > kSecondsToKeepMemory || is_gpu_short())) {
      give_back_gpu_memory();
      keeps_memory = false;
    }
    if (!lease.has_attempt()) continue;
    heartbeat.begin(lease.attempt());
    const std::optional<worker::v1::ReportOutcomeRequest> outcome =
        (lease.has_grading() ? run_grading : run_attempt)(daemon, heartbeat, device, lease);
    if (!outcome) return;
    const Reason reason = reason_named(outcome->error().reason());
    // A broken connection is no fault of the job, which is tried again once this worker has ended.
    if (reason == Reason::kUnreachable) throw spec::from_message(outcome->error());
    daemon.send(*outcome);
    keeps_memory = device.kind == DeviceKind::kGpu && !lease.has_grading() && !lease.has_launch();
    idle.restart();
    heartbeat.end();
    // Many CUDA errors poison the process, so a new worker takes over.
    if (reason == Reason::kDeviceFault) throw spec::from_message(outcome->error());
  }
}

constexpr const char* kExamples = R"(Examples:
  simworker --server lab.example.org:7070 --token-file ~/worker-token
  simworker --server lab.example.org:7070 --gpus 1 --cpu-workers 0 --idle-exit 300

An admin makes a token with `simctl worker add NAME`. Give it in a file, or in SIMWORKER_TOKEN.
On SIGTERM or Ctrl-C, its jobs checkpoint and go on elsewhere.
Exit status: 0 once it has left, 2 for bad usage, 4 if the server is out of reach or denies the token.)";

// What a supervisor tells a worker.
struct Orders {
  std::string device_id;
  std::string worker_id;
  int connection = -1;
  bool list_devices = false;
  bool list_cpu = false;
};

void add_agent_options(CLI::App& app, AgentOptions& options) {
  app.add_option("--server", options.server, "The server to work for")->type_name("HOST:PORT");
  app.add_option("--token-file", options.token_file, "Holds the worker token (default: SIMWORKER_TOKEN)")
      ->type_name("FILE");
  app.add_option("--ca", options.authority_file, "The certificates to trust, if the system's do not cover the server's")
      ->type_name("FILE");
  app.add_option("--name", options.name, "What the server calls this host (default: its host name)")->type_name("NAME");
  app.add_option("--gpus", options.gpus, "Use the first N GPUs, and fail with fewer (default: all that CUDA shows)")
      ->type_name("N")
      ->check(CLI::Range(0, 1024).description(""));
  app.add_option("--cpu-workers", options.cpu_workers, "How many jobs share the CPU; 0 for none (default: 1)")
      ->type_name("N")
      ->check(CLI::Range(0, 1024).description(""));
  app.add_option("--idle-exit", options.idle_seconds,
                 "Leave after this long without a job or the server (default: never)")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.1, 1e9).description(""));
  app.add_option("--nodes", options.nodes)->group("")->check(CLI::Range(1, spec::kMaxRanks));
  app.add_flag("--check", options.check, "Only find out whether this host could join");
}

void add_orders(CLI::App& app, Orders& orders) {
  app.add_flag("--list-devices", orders.list_devices, "Print this host's devices as JSON");
  app.add_flag("--list-cpu", orders.list_cpu)->group("");
  app.add_option("--device", orders.device_id)
      ->group("")
      ->needs(app.add_option("--id", orders.worker_id)->group(""))
      ->needs(app.add_option("--connection", orders.connection)->group(""));
}

void follow(const Orders& orders, const AgentOptions& options) {
  const int cpu_workers = std::max(options.cpu_workers, 1);
  if (orders.list_devices || orders.list_cpu) {
    be_expendable();
    list_devices(orders.list_devices ? survey_gpus() : GpuSurvey(), cpu_workers);
  } else if (!orders.device_id.empty()) {
    be_expendable();
    catch_sigterm();
    serve(DaemonLink(Descriptor(orders.connection), options.server, orders.worker_id), orders.device_id, cpu_workers);
  } else {
    if (options.server.empty()) refuse("--server is required; see `simworker --help`");
    run_agent(options);
  }
}

constexpr int kBadUsage = 2;

int exit_status_for(Reason reason) {
  switch (reason) {
    case Reason::kInvalidInput:
    case Reason::kFileError: return kBadUsage;
    case Reason::kUnreachable:
    case Reason::kWrongState:
    case Reason::kUnauthenticated:
    case Reason::kPermissionDenied: return kExitOutOfReach;
    default: return EXIT_FAILURE;
  }
}

}  // namespace
}  // namespace sim

int main(int argc, char** argv) try {
  sim::AgentOptions options;
  sim::Orders orders;
  CLI::App app("Runs a server's jobs on this host's GPUs and CPU. On its own host, simserve starts it.", "simworker");
  app.footer(sim::kExamples);
  app.set_version_flag("--version", std::string("simworker ") + sim::version());
  sim::add_agent_options(app, options);
  sim::add_orders(app, orders);
  sim::cli::add_manual_option(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : sim::kBadUsage;
  }
  sim::rpc::silence_library_logs();
  sim::follow(orders, options);
  return 0;
} catch (const std::exception& exception) {
  std::fprintf(stderr, "simworker: %s\n", sim::printable(exception.what()).c_str());
  return sim::exit_status_for(sim::as_error(exception).reason());
}
