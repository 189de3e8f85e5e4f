#include "kernels/device/cuda_backend.cuh"
#include "kernels/edges/planner.h"

namespace sim::edges {

Machine machine_of(const CudaBackend& /*backend*/) {
  return {true, gpu_attribute(cudaDevAttrMultiProcessorCount), gpu_shared_bytes()};
}

Plan<CudaBackend> make_plan(CudaBackend& backend, const Graph& graph, const Settings& settings, Footprint footprint,
                            Precision precision) {
  return Planner(backend, graph, settings, footprint).make(precision);
}

}  // namespace sim::edges
