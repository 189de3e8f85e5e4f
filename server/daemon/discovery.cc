#include "server/daemon/discovery.h"

#include <google/protobuf/util/json_util.h>
#include <unistd.h>

#include <csignal>

#include "kernels/core/fail.h"
#include "kernels/core/process.h"

namespace sim {
namespace {

constexpr double kMostSeconds = 90;  // simctl waits a little longer for its own daemon

std::string worker_program() { return (program_folder() / "simworker").string(); }

worker::v1::DeviceList ask_worker(const Settings& settings, const std::string& option, double seconds) {
  const Descriptor output = memory_file();
  const pid_t worker = spawn(worker_command(settings, {option}), {{STDOUT_FILENO, output.get()}});
  const std::optional<int> status = await_exit(worker, seconds);
  if (!status) {
    ::kill(worker, SIGKILL);
    await_exit(worker, 1);
    fail(Reason::kInternal, "{} {} did not end within {:g} s", worker_program(), option, seconds);
  }
  const InputFile json(path_of(output));
  worker::v1::DeviceList devices;
  if (*status != 0 || !google::protobuf::util::JsonStringToMessage(json.read_text(0, json.size()), &devices).ok())
    fail(Reason::kInternal, "{} {} {} without a list of devices", worker_program(), option, describe_exit(*status));
  return devices;
}

}  // namespace

std::vector<std::string> worker_command(const Settings& settings, std::vector<std::string> options) {
  options.insert(options.begin(), worker_program());
  options.insert(options.end(), {"--cpu-workers", std::to_string(settings.cpu_workers)});
  return options;
}

worker::v1::DeviceList discover_devices(const Settings& settings) try {
  return ask_worker(settings, "--list-devices", std::min(settings.patience.stall_seconds, kMostSeconds));
} catch (const Error& error) {
  worker::v1::DeviceList devices = ask_worker(settings, "--list-cpu", kMostSeconds);
  devices.set_gpu_broken(true);
  devices.set_no_gpu_reason(fmt::format("the NVIDIA driver hangs or crashes (see nvidia-smi): {}", error.what()));
  return devices;
}

}  // namespace sim
