#include <fmt/ranges.h>

#include <span>

#include "kernels/core/fail.h"
#include "kernels/device/cuda_check.h"
#include "kernels/device/devices.h"

namespace sim {
namespace {

constexpr int kOldestArchitecture = 75;

cudaDeviceProp properties_of(int ordinal) {
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, ordinal), "describe a GPU");
  return properties;
}

std::string id_of(const cudaDeviceProp& properties) {
  const auto uuid = std::as_bytes(std::span(properties.uuid.bytes));
  const auto hex = [&](int first, int count) {
    return fmt::format("{:02x}", fmt::join(uuid.subspan(first, count), ""));
  };
  return fmt::format("GPU-{}-{}-{}-{}-{}", hex(0, 4), hex(4, 2), hex(6, 2), hex(8, 2), hex(10, 6));
}

DeviceInfo describe(const cudaDeviceProp& card) {
  return {DeviceKind::kGpu, id_of(card), &card.name[0], static_cast<std::int64_t>(card.totalGlobalMem)};
}

std::string explain(cudaError_t status) {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) return "no NVIDIA driver is installed";
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format("the NVIDIA driver supports CUDA {}.{}, and this build needs {}", driver / 1000,
                       driver % 1000 / 10, CUDART_VERSION / 1000);
  }
  if (status == cudaErrorNoDevice) return "the NVIDIA driver shows no GPU (see nvidia-smi and CUDA_VISIBLE_DEVICES)";
  return fmt::format("CUDA cannot start: {}", cudaGetErrorString(status));
}

}  // namespace

GpuSurvey survey_gpus() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) return {{}, explain(status)};
  GpuSurvey survey;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    const cudaDeviceProp card = properties_of(ordinal);
    if (10 * card.major + card.minor >= kOldestArchitecture) {
      survey.gpus.push_back(describe(card));
    } else {
      survey.why_none =
          fmt::format("{} has compute capability {}.{}; 7.5 is the oldest", &card.name[0], card.major, card.minor);
    }
  }
  if (!survey.gpus.empty()) survey.why_none.clear();
  return survey;
}

DeviceInfo use_gpu(const std::string& id) {
  int count = 0;
  check_cuda(cudaGetDeviceCount(&count), "count the GPUs");
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    DeviceInfo gpu = describe(properties_of(ordinal));
    if (gpu.id != id) continue;
    check_cuda(cudaSetDevice(ordinal), "open the GPU");
    return gpu;
  }
  fail(Reason::kNoSuchDevice, "no GPU has the id {}", id);
}

std::int64_t free_gpu_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "measure free memory");
  return static_cast<std::int64_t>(free);
}

}  // namespace sim
