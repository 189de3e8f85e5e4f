// Takes the place of gpu_device.cc in a build without CUDA.

#include "kernels/device/devices.h"
#include "kernels/device/profiler.h"
#include "kernels/ranks/carrier.h"

namespace sim {
namespace {

constexpr const char* kWhy = "this build has no CUDA, because nvcc was not found when it was configured";

}  // namespace

GpuSurvey survey_gpus() { return {{}, kWhy}; }

std::vector<std::string> missing_gpu_libraries() { return {}; }

DeviceInfo use_gpu(const std::string& /*id*/) { throw Error(Reason::kNoSuchDevice, kWhy); }

void leave_gpu() {}

std::string gpu_driver_library() { throw Error(Reason::kNoSuchDevice, kWhy); }

std::string gpu_device_file(const std::string& /*id*/) { throw Error(Reason::kNoSuchDevice, kWhy); }

std::string cores_near_gpu(const std::string& /*id*/) { throw Error(Reason::kNoSuchDevice, kWhy); }

bool has_nccl() { return false; }

std::unique_ptr<Carrier> make_gpu_carrier(Network& /*network*/, GpuLink /*link*/) {
  throw Error(Reason::kNoSuchDevice, kWhy);
}

std::int64_t kernels_compiled() { return 0; }

GpuMemory gpu_memory() { throw Error(Reason::kNoSuchDevice, kWhy); }

void give_back_gpu_memory() {}

std::shared_ptr<std::byte[]> allocate_pinned(std::int64_t /*bytes*/) { throw Error(Reason::kNoSuchDevice, kWhy); }

std::unique_ptr<Timeline> make_gpu_timeline() { throw Error(Reason::kNoSuchDevice, kWhy); }

}  // namespace sim
