// Preloaded into a worker, this poisons its CUDA context with a real illegal access, once the file that SIM_GPU_FAULT
// names appears. It removes the file, so that the next worker is spared.

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <thread>

namespace {

__global__ void write_to(int* address) { *address = 1; }

bool is_gpu_worker() {
  std::ifstream file("/proc/self/cmdline");
  return std::string(std::istreambuf_iterator<char>(file), {}).find(std::string("--device\0GPU-", 13)) !=
         std::string::npos;
}

[[gnu::constructor]] void lie_in_wait() {
  const char* trigger = std::getenv("SIM_GPU_FAULT");
  if (trigger == nullptr || !is_gpu_worker()) return;
  std::thread([trigger] {
    while (::unlink(trigger) != 0) ::usleep(10'000);
    write_to<<<1, 1>>>(nullptr);
    cudaDeviceSynchronize();
  }).detach();
}

}  // namespace
