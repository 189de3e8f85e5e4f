#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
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

/// The host's cores that are nearest to it, as Linux lists them: "0-15,32-47". Empty if it does not say.
std::string cores_near_gpu(const std::string& id);

/// How many GPU kernels this process has compiled from formulas.
std::int64_t kernels_compiled();

/// What could be allocated now, within any control group's limit.
std::int64_t free_host_bytes();

/// In bytes.
struct GpuMemory {
  std::int64_t total = 0;
  std::int64_t unused = 0;  ///< by any process
  std::int64_t kept = 0;    ///< by this one, for later jobs
};

/// Waits for the GPU.
GpuMemory gpu_memory();

/// What this process could allocate now.
inline std::int64_t free_gpu_bytes() {
  const GpuMemory memory = gpu_memory();
  return memory.unused + memory.kept;
}

/// Frees the memory, pinned buffers and plans of transforms that are kept for later jobs.
void give_back_gpu_memory();

/// Host memory that the GPU copies to at its full speed. Any thread may free it, before leave_gpu().
std::shared_ptr<std::byte[]> allocate_pinned(std::int64_t bytes);

}  // namespace sim
