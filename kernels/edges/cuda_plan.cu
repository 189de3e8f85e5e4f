#include "kernels/device/cuda_backend.cuh"
#include "kernels/edges/planner.h"

namespace sim::edges {

Plan<CudaBackend> make_plan(CudaBackend& backend, const Graph& graph, const Settings& settings, Footprint footprint,
                            Precision precision) {
  const Machine machine{true, gpu_attribute(cudaDevAttrMultiProcessorCount), gpu_shared_bytes()};
  return Planner(backend, graph, settings, footprint, machine).make(precision);
}

}  // namespace sim::edges
