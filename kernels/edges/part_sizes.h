#pragma once

#include "kernels/device/target.h"
#include "kernels/edges/settings.h"

namespace sim::edges {

/// What a plan needs to know of its device.
struct Machine {
  bool gpu = false;
  int processors = 1;    ///< threads, or multiprocessors
  int shared_bytes = 0;  ///< that a block may have
};

Machine machine_of(const CpuBackend& backend);
Machine machine_of(const CudaBackend& backend);

struct PartSizes {
  int parts;
  int most_nodes;  ///< in any one
};

/// Refuses a number of parts that is more than the nodes, or so few that their sums would not fit.
PartSizes choose_parts(const Settings& settings, int nodes, Footprint footprint, Machine machine);

/// For a list of more slots than kMaxEdges may have.
[[noreturn]] void refuse_many_ends(std::int64_t count);

}  // namespace sim::edges
