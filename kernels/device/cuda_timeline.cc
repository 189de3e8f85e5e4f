#include <nvtx3/nvToolsExt.h>

#include "kernels/device/cuda_check.h"
#include "kernels/device/cuda_event.h"
#include "kernels/device/profiler.h"

namespace sim {
namespace {

// Each mark is measured from the one before, as CUDA gives the time between two events only as a float.
class CudaTimeline final : public Timeline {
 public:
  CudaTimeline() {
    for (CudaEvent& event : events_) event = make_event(cudaEventDefault);
    mark();
    check_cuda(cudaEventSynchronize(at(0)), "start a profile");
  }

  void open(const char* name) noexcept override {
    nvtxRangePushA(name);
    mark();
  }

  void close() noexcept override {
    mark();
    nvtxRangePop();
  }

  double read() noexcept override {
    float milliseconds = 0;
    cudaEventSynchronize(at(++read_));
    cudaEventElapsedTime(&milliseconds, at(read_ - 1), at(read_));
    return seconds_ += milliseconds / 1e3;
  }

  // Two transfers a cycle.
  [[nodiscard]] double peak_bytes_per_second() const override { return 2 * 1e3 * kilohertz_ * bus_bits_ / 8; }

 private:
  [[nodiscard]] cudaEvent_t at(std::size_t mark) const { return events_.at(mark % events_.size()).get(); }
  void mark() { cudaEventRecord(at(marked_++), cudaStreamPerThread); }

  int kilohertz_ = gpu_attribute(cudaDevAttrMemoryClockRate);
  int bus_bits_ = gpu_attribute(cudaDevAttrGlobalMemoryBusWidth);
  std::array<CudaEvent, kMostMarks + 1> events_;
  std::size_t marked_ = 0;
  std::size_t read_ = 0;
  double seconds_ = 0;
};

}  // namespace

std::unique_ptr<Timeline> make_gpu_timeline() { return std::make_unique<CudaTimeline>(); }

}  // namespace sim
