#include "kernels/device/cuda_compiler.h"

#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <list>
#include <mutex>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/device/cuda_check.h"
#include "kernels/device/cuda_library.h"
#include "kernels/device/devices.h"
#include "kernels/device/instruments.h"

namespace sim {
namespace {

constexpr std::size_t kKernelsKept = 256;

std::atomic<std::int64_t> compilations;

struct Nvrtc {
  CudaLibrary library{"nvrtc", CUDART_VERSION / 1000};
  decltype(&nvrtcCreateProgram) create = SIM_FIND(library, nvrtcCreateProgram);
  decltype(&nvrtcDestroyProgram) destroy = SIM_FIND(library, nvrtcDestroyProgram);
  decltype(&nvrtcCompileProgram) compile = SIM_FIND(library, nvrtcCompileProgram);
  decltype(&nvrtcGetProgramLogSize) log_size = SIM_FIND(library, nvrtcGetProgramLogSize);
  decltype(&nvrtcGetProgramLog) log = SIM_FIND(library, nvrtcGetProgramLog);
  decltype(&nvrtcGetCUBINSize) code_size = SIM_FIND(library, nvrtcGetCUBINSize);
  decltype(&nvrtcGetCUBIN) code = SIM_FIND(library, nvrtcGetCUBIN);
  decltype(&nvrtcGetErrorString) describe = SIM_FIND(library, nvrtcGetErrorString);
};

int current_architecture() {
  return 10 * gpu_attribute(cudaDevAttrComputeCapabilityMajor) + gpu_attribute(cudaDevAttrComputeCapabilityMinor);
}

std::shared_ptr<CUkern_st> load(const std::string& machine_code, const char* name) {
  cudaLibrary_t library = nullptr;
  check_cuda(cudaLibraryLoadData(&library, machine_code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
             "load a formula");
  const std::shared_ptr<CUlib_st> owner(library, cudaLibraryUnload);
  cudaKernel_t kernel = nullptr;
  check_cuda(cudaLibraryGetKernel(&kernel, library, name), "find a formula's kernel");
  return {owner, kernel};
}

}  // namespace

std::string compile_cuda(const std::string& source, int architecture, Contraction contraction) {
  static const Nvrtc kNvrtc;
  const auto check = [](nvrtcResult status, const std::string& detail = "") {
    if (status != NVRTC_SUCCESS) fail(Reason::kInternal, "NVRTC failed: {} {}", kNvrtc.describe(status), detail);
  };
  nvrtcProgram program = nullptr;
  check(kNvrtc.create(&program, source.c_str(), "formula.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(kNvrtc.destroy)> owner(&program, kNvrtc.destroy);
  const auto fetch = [&](auto get_size, auto get) {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
  };

  const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
  const std::array options = {target.c_str(), "--std=c++20",
                              contraction == Contraction::kAllowed ? "--fmad=true" : "--fmad=false"};
  const nvrtcResult status = kNvrtc.compile(program, options.size(), options.data());
  check(status, shorten(fetch(kNvrtc.log_size, kNvrtc.log), 1000));
  ++compilations;
  return fetch(kNvrtc.code_size, kNvrtc.code);
}

std::shared_ptr<CUkern_st> load_kernel(const std::string& source, const char* name, Contraction contraction) {
  using Entry = std::pair<std::pair<int, std::string>, std::shared_ptr<CUkern_st>>;
  static std::mutex mutex;
  static auto& latest_first = *new std::list<Entry>;  // never destroyed, as CUDA may have shut down by then

  const std::scoped_lock lock(mutex);
  const std::pair key(current_architecture(), source);
  if (const auto kept = std::ranges::find(latest_first, key, &Entry::first); kept != latest_first.end()) {
    latest_first.splice(latest_first.begin(), latest_first, kept);
  } else {
    const Timer timer("compile");
    latest_first.emplace_front(key, load(compile_cuda(source, key.first, contraction), name));
    if (latest_first.size() > kKernelsKept) latest_first.pop_back();
  }
  return latest_first.front().second;
}

std::int64_t kernels_compiled() { return compilations; }

}  // namespace sim
