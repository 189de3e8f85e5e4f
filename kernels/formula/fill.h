#pragma once

#include "kernels/device/cpu_backend.h"
#include "kernels/device/target.h"
#include "kernels/formula/program.h"

namespace sim::formula {

/// Computes the program in every cell of the grid, into memory of the back end, and waits for it.
template <class Real>
void fill(CpuBackend& /*backend*/, const Program& program, const Grid& grid, Real* out) {
  evaluate(program, grid, 0, std::span(out, grid.cell_count()));
}

template <class Real>
void fill(CudaBackend& backend, const Program& program, const Grid& grid, Real* out);

}  // namespace sim::formula
