#include "kernels/device/cuda_library.h"

#include <dlfcn.h>

#include "kernels/core/fail.h"

namespace sim {
namespace {

void* expect_found(void* found) {
  if (found != nullptr) return found;
  fail(Reason::kNoSuchDevice,
       "this job needs the CUDA toolkit's libraries to run on a GPU ({}); start the server with their folder in "
       "LD_LIBRARY_PATH, or submit with --device cpu",
       ::dlerror());  // NOLINT(concurrency-mt-unsafe): glibc keeps it by thread
}

}  // namespace

CudaLibrary::CudaLibrary(const std::string& stem, int version)
    : handle_(expect_found(::dlopen(fmt::format("lib{}.so.{}", stem, version).c_str(), RTLD_LAZY))) {}

void* CudaLibrary::address_of(const char* name) const { return expect_found(::dlsym(handle_, name)); }

}  // namespace sim
