#pragma once

#include <memory>
#include <vector>

#include "kernels/euler/start.h"

namespace sim::euler {

/// What the host prepares for a solver. It does not depend on the problem's reduction.
struct Setup {
  Domain domain;
  std::vector<Primitives> start;
  double seconds = 0;
};

Setup prepare(const Problem& problem, Precision precision, const ArrayOpener& open_array);

std::unique_ptr<Solver> make_solver_from(const Problem& problem, Target target, const Setup& setup);

}  // namespace sim::euler
