// Where the driver's files are, for a sandbox to show them.

#include <dlfcn.h>
#include <link.h>

#include <memory>

#include "kernels/core/fail.h"
#include "kernels/device/devices.h"

namespace sim {
namespace {

using DriverLibrary = std::unique_ptr<void, int (*)(void*)>;

DriverLibrary open_driver_library(const char* name) {
  DriverLibrary library(::dlopen(name, RTLD_LAZY | RTLD_NODELETE), ::dlclose);
  if (!library) fail(Reason::kNoSuchDevice, "cannot open the NVIDIA driver's {}", name);
  return library;
}

// Without NVML's header, which not every packaging of the toolkit has.
template <class... Arguments>
void call_nvml(const DriverLibrary& nvml, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(::dlsym(nvml.get(), name));
  if (const int status = function == nullptr ? -1 : function(arguments...); status != 0)
    fail(Reason::kNoSuchDevice, "cannot find the GPU's device file: {} gives error {}", name, status);
}

}  // namespace

std::string gpu_driver_library() {
  link_map* loaded = nullptr;
  if (::dlinfo(open_driver_library("libcuda.so.1").get(), RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0)
    fail(Reason::kNoSuchDevice, "cannot tell where libcuda.so.1 is");
  return loaded->l_name;
}

std::string gpu_device_file(const std::string& id) {
  const DriverLibrary nvml = open_driver_library("libnvidia-ml.so.1");
  void* device = nullptr;
  unsigned minor = 0;
  call_nvml(nvml, "nvmlInit_v2");
  call_nvml(nvml, "nvmlDeviceGetHandleByUUID", id.c_str(), &device);
  call_nvml(nvml, "nvmlDeviceGetMinorNumber", device, &minor);
  call_nvml(nvml, "nvmlShutdown");
  return fmt::format("/dev/nvidia{}", minor);
}

}  // namespace sim
