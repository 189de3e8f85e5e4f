#include <CLI/CLI.hpp>

#include <cstdio>

#include "kernels/core/fail.h"
#include "kernels/core/version.h"
#include "proto/rpc/logging.h"
#include "proto/spec/messages.h"
#include "server/worker/attempt.h"

namespace sim {
namespace {

v1::Device to_message(const DeviceInfo& info) {
  v1::Device device;
  device.set_kind(info.kind == DeviceKind::kGpu ? v1::Device::GPU : v1::Device::CPU);
  device.set_id(info.id);
  device.set_name(info.name);
  device.set_memory_bytes(info.memory_bytes);
  return device;
}

void list_devices() {
  const GpuSurvey survey = survey_gpus();
  worker::v1::DeviceList list;
  for (const DeviceInfo& gpu : survey.gpus) *list.add_devices() = to_message(gpu);
  *list.add_devices() = to_message(describe_cpu());
  list.set_no_gpu_reason(survey.why_none);
  fmt::print("{}", spec::to_json(list));
}

// Returns only by throwing.
void serve(const DaemonLink& daemon, const DeviceInfo& device, const std::string& worker_id) {
  while (true) {
    const worker::v1::LeaseResponse lease = daemon.lease(worker_id);
    if (!lease.has_attempt()) continue;
    const worker::v1::ReportOutcomeRequest outcome = run_attempt(daemon, device, lease);
    daemon.send(outcome);
    // Many CUDA errors poison the process, so a new worker takes over.
    if (reason_named(outcome.error().reason()) == Reason::kDeviceFault) throw spec::from_message(outcome.error());
  }
}

}  // namespace
}  // namespace sim

int main(int argc, char** argv) try {
  std::string device_id;
  std::string worker_id;
  int connection = -1;
  CLI::App app("Runs jobs on one device for simserve, which starts it.", "simworker");
  app.set_version_flag("--version", std::string("simworker ") + sim::version());
  const auto* list = app.add_flag("--list-devices")->description("Print this host's devices as JSON");
  app.add_option("--device", device_id, "The id of the device to use")
      ->needs(app.add_option("--id", worker_id, "The name that the daemon knows this worker by"))
      ->needs(app.add_option("--connection", connection, "The descriptor of a socket to the daemon"));
  app.require_option();
  CLI11_PARSE(app, argc, argv);
  if (*list) {
    sim::list_devices();
    return 0;
  }
  sim::rpc::silence_library_logs();
  const sim::DeviceInfo cpu = sim::describe_cpu();
  const sim::DeviceInfo device = device_id == cpu.id ? cpu : sim::use_gpu(device_id);
  sim::serve(sim::DaemonLink(sim::Descriptor(connection)), device, worker_id);
} catch (const std::exception& exception) {
  std::fprintf(stderr, "simworker: %s\n", exception.what());
  return 1;
}
