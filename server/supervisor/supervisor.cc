#include "server/supervisor/supervisor.h"

#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cmath>
#include <csignal>

#include "kernels/core/fail.h"
#include "kernels/core/process.h"
#include "kernels/core/text.h"

namespace sim {
namespace {

constexpr int kConnectionDescriptor = 3;
constexpr double kCancelGraceSeconds = 3;
constexpr double kEarlyDeathSeconds = 5;
constexpr double kDyingSeconds = 10;

// A worker that cannot start is tried less and less often.
double restart_delay(int early_deaths) {
  return early_deaths < 3 ? 0 : std::min(std::ldexp(0.25, early_deaths - 3), 30.0);
}

}  // namespace

Supervisor::Supervisor(Roster& roster, const worker::v1::DeviceList& devices, std::vector<std::string> command,
                       WorkerPatience patience)
    : roster_(roster), command_(std::move(command)), patience_(patience) {
  for (const v1::Device& device : devices.devices()) workers_.push_back({.device_id = device.id()});
}

Supervisor::~Supervisor() {
  for (const Worker& worker : workers_) {
    if (worker.pid != 0) ::kill(worker.pid, SIGKILL);
  }
  const Stopwatch waiting;
  for (const Worker& worker : workers_) {
    if (worker.pid != 0) await_exit(worker.pid, kDyingSeconds - waiting.seconds());
  }
}

void Supervisor::tend() {
  const double seconds = std::min(since_tended_.lap(), kMostSecondsATick);
  std::erase_if(undying_, [](pid_t pid) { return await_exit(pid, 0).has_value(); });
  for (Worker& worker : workers_) {
    try {
      tend(worker, seconds);
      worker.last_failure.clear();
    } catch (const std::exception& exception) {
      // A full disk or process table may clear, so the next call tries again.
      if (std::exchange(worker.last_failure, exception.what()) != exception.what())
        spdlog::error("the worker for {}: {}", worker.device_id, printable(exception.what()));
    }
  }
}

void Supervisor::wind_down() {
  winding_down_ = true;
  for (Worker& worker : workers_) {
    if (worker.pid == 0 || worker.ending) continue;
    if (roster_.vitals(worker.id).holds_job()) {
      ::kill(worker.pid, SIGTERM);
    } else {
      kill(worker, {"was stopped", false});
    }
  }
}

bool Supervisor::has_workers() const {
  return std::ranges::any_of(workers_, [](const Worker& worker) { return worker.pid != 0; });
}

void Supervisor::tend(Worker& worker, double seconds) {
  if (worker.pid != 0) reap(worker, seconds);
  if (worker.pid != 0) {
    if (!worker.ending) examine(worker, seconds);
    return;
  }
  if (worker.ending) {
    roster_.ended(worker.id, worker.ending->how, worker.ending->lost);
    worker.ending.reset();
  }
  if (!winding_down_ && worker.since_change.seconds() >= restart_delay(worker.early_deaths)) start(worker);
}

void Supervisor::reap(Worker& worker, double seconds) {
  if (worker.ending) worker.symptoms.undying += seconds;
  const std::optional<int> status = await_exit(worker.pid, 0);
  if (!status && worker.symptoms.undying < kDyingSeconds) return;
  if (!status) undying_.push_back(worker.pid);
  const Ending ending = worker.ending.value_or(ending_of(status.value_or(0)));
  // One that has worked is replaced at once: it is the job that may be at fault.
  const bool early = worker.since_change.lap() < kEarlyDeathSeconds && !roster_.vitals(worker.id).has_worked();
  worker.early_deaths = early ? worker.early_deaths + 1 : 0;
  worker.pid = 0;
  worker.ending = ending;
  spdlog::log(ending.lost ? spdlog::level::warn : spdlog::level::info, "the worker for {} {}", worker.device_id,
              ending.how);
}

void Supervisor::examine(Worker& worker, double seconds) const {
  const auto before = std::exchange(worker.vitals, roster_.vitals(worker.id));
  const auto lasting = [&](double& symptom, bool present) { return symptom = present ? symptom + seconds : 0; };
  if (lasting(worker.symptoms.starting, !worker.vitals.ready()) > patience_.silence_seconds) roster_.overdue(worker.id);
  // Loading a program from a network can take longer than any gap between heartbeats.
  const double silence = worker.vitals.heartbeats() > 0 ? patience_.silence_seconds : patience_.stall_seconds;
  if (lasting(worker.symptoms.silent, worker.vitals.heartbeats() == before.heartbeats()) > silence) {
    kill(worker, {fmt::format("hung, with no heartbeat for {:g} s", silence), true});
  } else if (lasting(worker.symptoms.stalled, worker.vitals.pulse() == before.pulse()) > patience_.stall_seconds) {
    kill(worker, {fmt::format("hung, with no work done for {:g} s", patience_.stall_seconds), true});
  } else if (lasting(worker.symptoms.ignoring_cancel, worker.vitals.job_cancelled()) > kCancelGraceSeconds) {
    kill(worker, {"did not stop for a cancel", true});
  }
}

Supervisor::Ending Supervisor::ending_of(int status) {
  // It has no handler yet while it starts.
  if (status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM)) return {"was stopped", false};
  if (WIFEXITED(status) && WEXITSTATUS(status) == kExitOutOfReach) return {"lost its connection", false};
  return {describe_exit(status), true};
}

void Supervisor::kill(Worker& worker, Ending ending) {
  ::kill(worker.pid, SIGKILL);
  worker.ending = std::move(ending);
}

void Supervisor::start(Worker& worker) {
  worker.since_change.restart();
  ++worker.early_deaths;  // unless all below succeeds
  auto [ours, theirs] = socket_pair(SOCK_STREAM | SOCK_NONBLOCK);
  worker.id = roster_.new_worker_id();
  std::vector<std::string> command = command_;
  command.insert(command.begin() + 1, {"--device", worker.device_id, "--id", worker.id, "--connection",
                                       std::to_string(kConnectionDescriptor)});
  worker.pid = spawn(command, {{kConnectionDescriptor, theirs.get()}});
  theirs = Descriptor();
  --worker.early_deaths;
  worker.vitals = {};
  worker.symptoms = {};
  roster_.started(worker.device_id, worker.id, worker.pid, std::move(ours));
}

}  // namespace sim
