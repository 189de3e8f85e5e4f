#pragma once

#include <memory>

#include "kernels/device/cuda_check.h"

namespace sim {

struct DestroyEvent {
  void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
};

using CudaEvent = std::unique_ptr<CUevent_st, DestroyEvent>;

inline CudaEvent make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, flags), "create an event");
  return CudaEvent(event);
}

}  // namespace sim
