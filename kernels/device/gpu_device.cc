#include <cufft.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <span>

#include "kernels/core/fail.h"
#include "kernels/core/file.h"
#include "kernels/device/cuda_check.h"
#include "kernels/device/cuda_library.h"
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
  return {DeviceKind::kGpu, id_of(card), &card.name[0], static_cast<std::int64_t>(card.totalGlobalMem),
          10 * card.major + card.minor};
}

int ordinal_of(const std::string& id) {
  int count = 0;
  check_cuda(cudaGetDeviceCount(&count), "count the GPUs");
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    if (id_of(properties_of(ordinal)) == id) return ordinal;
  }
  fail(Reason::kNoSuchDevice, "no GPU has the id {}", id);
}

std::string describe_driver() {
  int version = 0;
  if (cudaDriverGetVersion(&version) != cudaSuccess || version == 0) return "";
  return fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
}

// On the PCI bus, which needs no driver.
bool has_nvidia_card() {
  const auto word_in = [](const fs::path& file) {
    std::string word;
    std::ifstream(file) >> word;
    return word;
  };
  std::error_code no_bus;
  return std::ranges::any_of(fs::directory_iterator("/sys/bus/pci/devices", no_bus), [&](const fs::path& device) {
    return word_in(device / "vendor") == "0x10de" && word_in(device / "class").starts_with("0x03");
  });
}

// A container may be shown cards and no driver, and an operator may hide them, so neither counts.
bool is_broken(cudaError_t status, const std::string& driver) {
  if (status == cudaErrorNoDevice) return has_nvidia_card() && ::secure_getenv("CUDA_VISIBLE_DEVICES") == nullptr;
  return !driver.empty();
}

std::string explain(cudaError_t status, const std::string& driver) {
  if (driver.empty())
    return has_nvidia_card() ? "the host has an NVIDIA card, but no driver is installed"
                             : "no NVIDIA driver is installed";
  if (status == cudaErrorInsufficientDriver)
    return fmt::format("the NVIDIA driver supports {}, and this build needs {}", driver, CUDART_VERSION / 1000);
  if (status == cudaErrorNoDevice) return "the NVIDIA driver shows no GPU (see nvidia-smi and CUDA_VISIBLE_DEVICES)";
  return fmt::format("CUDA cannot start: {}", cudaGetErrorString(status));
}

}  // namespace

GpuSurvey survey_gpus() {
  int count = 0;
  const std::string driver = describe_driver();
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess)
    return {{}, explain(status, driver), is_broken(status, driver), driver};
  GpuSurvey survey{{}, "", false, driver};
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    const cudaDeviceProp card = properties_of(ordinal);
    if (describe(card).compute_capability >= kOldestArchitecture) {
      survey.gpus.push_back(describe(card));
    } else {
      survey.why_none =
          fmt::format("{} has compute capability {}.{}; 7.5 is the oldest", &card.name[0], card.major, card.minor);
    }
  }
  if (!survey.gpus.empty()) survey.why_none.clear();
  survey.broken = survey.gpus.empty();
  return survey;
}

std::vector<std::string> missing_gpu_libraries() {
  std::vector<std::string> missing;
  for (const auto& [stem, version] : {std::pair{"cufft", CUFFT_VER_MAJOR}, {"nvrtc", CUDART_VERSION / 1000}}) {
    try {
      const CudaLibrary library(stem, version);
    } catch (const Error&) {
      missing.push_back(fmt::format("lib{}.so.{}", stem, version));
    }
  }
  return missing;
}

DeviceInfo use_gpu(const std::string& id) {
  const int ordinal = ordinal_of(id);
  check_cuda(cudaSetDevice(ordinal), "open the GPU");
  return describe(properties_of(ordinal));
}

std::string cores_near_gpu(const std::string& id) {
  const cudaDeviceProp card = properties_of(ordinal_of(id));
  std::string cores;
  std::ifstream(fmt::format("/sys/bus/pci/devices/{:04x}:{:02x}:{:02x}.0/local_cpulist", card.pciDomainID,
                            card.pciBusID, card.pciDeviceID)) >>
      cores;
  return cores;
}

void leave_gpu() {
  give_back_gpu_memory();
  check_cuda(cudaDeviceReset(), "leave the GPU");
}

}  // namespace sim
