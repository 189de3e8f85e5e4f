#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/device/target.h"

namespace sim {

struct DeviceInfo {
  DeviceKind kind = DeviceKind::kCpu;
  std::string id;  ///< "cpu", or the GPU's UUID as nvidia-smi prints it
  std::string name;
  std::int64_t memory_bytes = 0;
  int compute_capability = 0;  ///< 90 for 9.0
};

struct GpuSurvey {
  std::vector<DeviceInfo> gpus;
  std::string why_none;
  bool broken = false;   ///< the host has a GPU, and it is none of `gpus`
  std::string driver{};  ///< "CUDA 13.0", the newest that it supports; empty without one
};

DeviceInfo describe_cpu();

/// The GPUs within CUDA_VISIBLE_DEVICES that this build can run on. Creates no CUDA context.
GpuSurvey survey_gpus();

/// The CUDA toolkit's libraries that some jobs need and that cannot be opened.
std::vector<std::string> missing_gpu_libraries();

/// Creates the context of the GPU with this id, and makes it the calling thread's.
DeviceInfo use_gpu(const std::string& id);

/// Destroys that context, between jobs, so that another process has the GPU alone. The next job makes a new one.
void leave_gpu();

/// The driver's libcuda.so.1.
std::string gpu_driver_library();

/// Such as "/dev/nvidia3", whose number need not be CUDA's.
std::string gpu_device_file(const std::string& id);

/// How many GPU kernels this process has compiled from formulas.
std::int64_t kernels_compiled();

/// What could be allocated now: on the host, within any control group's limit.
std::int64_t free_host_bytes();
std::int64_t free_gpu_bytes();

}  // namespace sim
