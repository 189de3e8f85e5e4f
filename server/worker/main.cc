#include <omp.h>
#include <sys/prctl.h>
#include <CLI/CLI.hpp>

#include <csignal>
#include <cstdio>
#include <fstream>

#include "kernels/core/fail.h"
#include "kernels/core/stopwatch.h"
#include "kernels/core/version.h"
#include "proto/rpc/logging.h"
#include "proto/spec/messages.h"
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
    if (lease.leave_device()) leave_gpu();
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
    daemon.send(*outcome);
    keeps_memory = device.kind == DeviceKind::kGpu && !lease.has_grading();
    idle.restart();
    heartbeat.end();
    // Many CUDA errors poison the process, so a new worker takes over.
    if (reason_named(outcome->error().reason()) == Reason::kDeviceFault) throw spec::from_message(outcome->error());
  }
}

}  // namespace
}  // namespace sim

int main(int argc, char** argv) try {
  std::string device_id;
  std::string worker_id;
  int connection = -1;
  int cpu_workers = 1;
  CLI::App app("Runs jobs on one device for simserve, which starts it.", "simworker");
  app.set_version_flag("--version", std::string("simworker ") + sim::version());
  const auto* list = app.add_flag("--list-devices")->description("Print this host's devices as JSON");
  const auto* list_cpu = app.add_flag("--list-cpu")->description("The same, without asking the GPUs' driver");
  app.add_option("--device", device_id, "The id of the device to use")
      ->needs(app.add_option("--id", worker_id, "The name that the daemon knows this worker by"))
      ->needs(app.add_option("--connection", connection, "The descriptor of a socket to the daemon"));
  app.add_option("--cpu-workers", cpu_workers, "How many workers share the CPU")->check(CLI::PositiveNumber);
  app.require_option();
  CLI11_PARSE(app, argc, argv);
  sim::be_expendable();
  if (*list || *list_cpu) {
    sim::list_devices(*list ? sim::survey_gpus() : sim::GpuSurvey(), cpu_workers);
    return 0;
  }
  sim::rpc::silence_library_logs();
  sim::catch_sigterm();
  sim::serve(sim::DaemonLink(sim::Descriptor(connection), worker_id), device_id, cpu_workers);
  return 0;
} catch (const std::exception& exception) {
  std::fprintf(stderr, "simworker: %s\n", exception.what());
  return 1;
}
