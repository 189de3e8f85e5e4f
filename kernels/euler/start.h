#pragma once

#include <vector>

#include "kernels/euler/domain.h"

namespace sim::euler {

struct Primitives {
  double density;
  mesh::Point velocity;
  double pressure;
};

/// The state at each point. Refuses one that is not physical, and a time step that it makes unstable.
std::vector<Primitives> read_start(const Problem& problem, const Domain& domain, Precision precision,
                                   const ArrayOpener& open_array);

}  // namespace sim::euler
