#pragma once

// The two ways from one GPU's memory to another's. Both copy on streams of their own, beside the solver's work.

#include <functional>
#include <memory>

#include "kernels/device/cuda_event.h"
#include "kernels/ranks/network.h"

namespace sim {

/// Its routes borrow the network.
using RouteOpener = std::function<std::unique_ptr<Route>()>;

RouteOpener staged_routes(Network& network);
/// All ranks must call it together.
RouteOpener nccl_routes(Network& network);

using SideStream = std::shared_ptr<CUstream_st>;

/// Its kernels go before the solver's, which would otherwise fill the card until they end.
inline SideStream make_side_stream() {
  int urgent = 0;
  cudaStream_t stream = nullptr;
  check_cuda(cudaDeviceGetStreamPriorityRange(nullptr, &urgent), "describe the GPU");
  check_cuda(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgent), "create a stream");
  return {stream, cudaStreamDestroy};
}

/// A point in one stream that others can wait for.
class StreamMark {
 public:
  void set(cudaStream_t stream) { check_cuda(cudaEventRecord(event_.get(), stream), "mark a stream"); }
  void hold(cudaStream_t stream) { check_cuda(cudaStreamWaitEvent(stream, event_.get()), "join two streams"); }
  void wait() { check_cuda(cudaEventSynchronize(event_.get()), "copy a message"); }

 private:
  CudaEvent event_ = make_event(cudaEventDisableTiming);
};

}  // namespace sim
