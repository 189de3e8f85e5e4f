#pragma once

#include "kernels/device/cpu_backend.h"
#include "kernels/device/target.h"
#include "kernels/formula/program.h"

namespace sim::formula {

/// Queues the program for every cell of the grid, into memory of the back end.
template <class Real>
void fill(CpuBackend& /*backend*/, const Program& program, const Grid& grid, Real* out) {
  const Timer timer("interpret", static_cast<double>(grid.cell_count()) * sizeof(Real));
  evaluate(program, grid, 0, std::span(out, grid.cell_count()));
}

template <class Real>
void fill(CudaBackend& backend, const Program& program, const Grid& grid, Real* out);

}  // namespace sim::formula
