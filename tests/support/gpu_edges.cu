#include "kernels/edges/cuda_loops.cuh"
#include "tests/support/edge_loop.h"

namespace sim::testing {

template EdgeOutcome<Diffusion> run_edge_job<CudaBackend>(const EdgeJob<Diffusion>&);
template EdgeOutcome<Probe> run_edge_job<CudaBackend>(const EdgeJob<Probe>&);

}  // namespace sim::testing
