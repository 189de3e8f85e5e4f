#include <omp.h>

#include "kernels/device/cpu_backend.h"
#include "kernels/edges/planner.h"

namespace sim::edges {

Machine machine_of(const CpuBackend& /*backend*/) { return {.processors = omp_get_max_threads()}; }

Plan<CpuBackend> make_plan(CpuBackend& backend, const Graph& graph, const Settings& settings, Footprint footprint,
                           Precision precision) {
  return Planner(backend, graph, settings, footprint).make(precision);
}

}  // namespace sim::edges
