#pragma once

#include <cuda_runtime_api.h>

#include <functional>

namespace sim {

/// Captures what `work` queues on the stream, without running it, and returns a function that queues it in one launch.
std::function<void()> record_graph(cudaStream_t stream, const std::function<void()>& work);

}  // namespace sim
