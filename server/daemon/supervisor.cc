#include "server/daemon/supervisor.h"

#include <fcntl.h>
#include <google/protobuf/util/json_util.h>
#include <spdlog/spdlog.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>

#include "kernels/core/fail.h"
#include "kernels/core/process.h"

namespace sim {
namespace {

constexpr int kConnectionDescriptor = 3;
constexpr double kCancelGraceSeconds = 3;
constexpr double kEarlyDeathSeconds = 5;

std::string worker_program() { return (program_folder() / "simworker").string(); }

// A worker that cannot start is tried less and less often.
double restart_delay(int early_deaths) {
  return early_deaths < 3 ? 0 : std::min(std::ldexp(0.25, early_deaths - 3), 30.0);
}

}  // namespace

worker::v1::DeviceList discover_devices() {
  const Descriptor output(::memfd_create("devices", MFD_CLOEXEC));
  if (output.get() < 0) fail_with_errno("memfd_create");
  int status = 0;
  ::waitpid(spawn({worker_program(), "--list-devices"}, {{STDOUT_FILENO, output.get()}}), &status, 0);
  const InputFile json(fmt::format("/proc/self/fd/{}", output.get()));
  worker::v1::DeviceList devices;
  if (status != 0 || !google::protobuf::util::JsonStringToMessage(json.read_text(0, json.size()), &devices).ok()) {
    fail(Reason::kInternal, "{} --list-devices {} without a list of devices", worker_program(), describe_exit(status));
  }
  return devices;
}

Supervisor::Supervisor(JobQueue& queue, const worker::v1::DeviceList& devices, std::function<void(Descriptor)> accept)
    : queue_(queue), accept_(std::move(accept)) {
  for (const v1::Device& device : devices.devices()) workers_.push_back({.device_id = device.id()});
}

Supervisor::~Supervisor() {
  for (const Worker& worker : workers_) {
    if (worker.pid != 0) ::kill(worker.pid, SIGKILL);
  }
  for (const Worker& worker : workers_) {
    if (worker.pid != 0) ::waitpid(worker.pid, nullptr, 0);
  }
}

void Supervisor::tend() {
  for (Worker& worker : workers_) {
    try {
      tend(worker);
    } catch (const Error& error) {
      // A full disk or process table may clear, so the next call tries again.
      spdlog::error("the worker for {}: {}", worker.device_id, error.what());
    }
  }
}

void Supervisor::tend(Worker& worker) {
  if (int status = 0; worker.pid != 0 && ::waitpid(worker.pid, &status, WNOHANG) == worker.pid) {
    worker.pid = 0;
    worker.ending = describe_exit(status);
    worker.early_deaths = worker.since_change.lap() < kEarlyDeathSeconds ? worker.early_deaths + 1 : 0;
    spdlog::warn("the worker for {} {}", worker.device_id, worker.ending);
  }
  if (!worker.ending.empty()) {
    queue_.worker_ended(worker.id, worker.ending);
    worker.ending.clear();
  }
  if (worker.pid == 0) {
    if (worker.since_change.seconds() >= restart_delay(worker.early_deaths)) start(worker);
  } else if (queue_.ignores_cancel(worker.id, kCancelGraceSeconds)) {
    ::kill(worker.pid, SIGKILL);
  }
}

void Supervisor::start(Worker& worker) {
  worker.since_change.restart();
  ++worker.early_deaths;  // unless all below succeeds
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail_with_errno("socketpair");
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  worker.id = std::to_string(++started_);
  worker.pid = spawn({worker_program(), "--device", worker.device_id, "--id", worker.id, "--connection",
                      std::to_string(kConnectionDescriptor)},
                     {{kConnectionDescriptor, theirs.get()}});
  --worker.early_deaths;
  queue_.worker_started(worker.device_id, worker.id, worker.pid);
  accept_(std::move(ours));
}

}  // namespace sim
