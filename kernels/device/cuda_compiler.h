#pragma once

// Compiles CUDA source at run time, with NVRTC.

#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>
#include <string>

namespace sim {

/// Whether the compiler may fuse products into sums as it likes. If not, a source's bits follow from its arithmetic
/// alone.
enum class Contraction : std::uint8_t { kAllowed, kNone };

/// Returns machine code for an architecture such as 90. Needs no GPU.
std::string compile_cuda(const std::string& source, int architecture, Contraction contraction = Contraction::kAllowed);

/// The `extern "C"` kernel called `name` in the source, for the current GPU. The process keeps the kernels that it used
/// last, by their source.
std::shared_ptr<CUkern_st> load_kernel(const std::string& source, const char* name,
                                       Contraction contraction = Contraction::kAllowed);

}  // namespace sim
