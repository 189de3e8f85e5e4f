#include "kernels/device/cuda_graph.h"

#include <memory>

#include "kernels/device/cuda_check.h"

namespace sim {

std::function<void()> record_graph(cudaStream_t stream, const std::function<void()>& work) {
  check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "start a graph");
  cudaGraph_t graph = nullptr;
  try {
    work();
  } catch (...) {
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    throw;
  }
  check_cuda(cudaStreamEndCapture(stream, &graph), "record a graph");
  cudaGraphExec_t instance = nullptr;
  const cudaError_t status = cudaGraphInstantiate(&instance, graph);
  cudaGraphDestroy(graph);
  check_cuda(status, "prepare a graph");
  return [stream, owner = std::shared_ptr<CUgraphExec_st>(instance, cudaGraphExecDestroy)] {
    check_cuda(cudaGraphLaunch(owner.get(), stream), "launch a graph");
  };
}

}  // namespace sim
