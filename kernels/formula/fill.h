#pragma once

#include "kernels/device/cpu_backend.h"
#include "kernels/device/target.h"
#include "kernels/formula/program.h"

namespace sim::formula {

/// Queues the program for every cell of a window on the grid, into memory of the back end.
template <class Real>
void fill(CpuBackend& /*backend*/, const Program& program, const Grid& grid, const Window& window, Real* out) {
  const Timer timer("interpret", static_cast<double>(window.held.count()) * sizeof(Real));
  evaluate(program, grid, window, out);
}

template <class Real>
void fill(CudaBackend& backend, const Program& program, const Grid& grid, const Window& window, Real* out);

template <class Backend, class Real>
void fill(Backend& backend, const Program& program, const Grid& grid, Real* out) {
  fill(backend, program, grid, Window{{{}, grid.cells}, grid.cells}, out);
}

}  // namespace sim::formula
