#pragma once

// Compiles CUDA source at run time, with NVRTC.

#include <cuda_runtime_api.h>

#include <memory>
#include <string>

namespace sim {

/// Returns machine code for an architecture such as 90. Needs no GPU.
std::string compile_cuda(const std::string& source, int architecture);

/// The `extern "C"` kernel called `name` in the source, for the current GPU. The process keeps the kernels that it used
/// last, by their source.
std::shared_ptr<CUkern_st> load_kernel(const std::string& source, const char* name);

}  // namespace sim
