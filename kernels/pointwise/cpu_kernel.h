#pragma once

#include <cstdint>
#include <vector>

#include "kernels/device/cpu_backend.h"
#include "kernels/pointwise/cpu_program.h"

namespace sim::pointwise {

/// Interprets a kernel for a stretch of cells at a time, in slots that stay in the first cache. That spreads the cost
/// of interpreting, and makes each operation a SIMD loop.
template <class Real>
class CpuKernel {
 public:
  CpuKernel(CpuBackend& backend, Kernel kernel, const Bindings<Real>& bindings, int workers);

  /// Call this before each run over the cells, from one thread.
  void read_dials();

  /// Computes `count` cells from the `first`th on. Workers may do so at once.
  void run(int worker, std::int64_t first, std::int64_t count);

  /// Gives each worker a buffer of `count` cells, which stands for this array during each of its runs.
  void keep_in_cache(CpuBackend& backend, int array, std::int64_t count);
  /// Where a worker's run from the `first`th cell finds that cell of an array.
  [[nodiscard]] Real* find(int worker, int array, std::int64_t first) const;

 private:
  struct alignas(64) Worker {
    CpuBackend::Buffer<Real> slots;
    std::vector<CpuBackend::Buffer<Real>> stand_ins;  // by array
    bool stale = true;                                // whether its slots lack the shared values
  };

  Kernel kernel_;
  Bindings<Real> bindings_;
  CpuProgram program_{kernel_};
  int stretch_;
  std::vector<Worker> workers_;
  std::vector<double> shared_values_;  // by term
};

}  // namespace sim::pointwise
