#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "kernels/device/target.h"
#include "kernels/field/grid.h"
#include "kernels/pointwise/graph.h"

namespace sim::pointwise {

/// An array's length must be rounded up to a multiple of this. Kernels read and write the extra values.
constexpr std::int64_t kPadding = 4;

struct Assignment {
  int array;
  Expr value;
};

/// Simultaneous assignments: in each cell, every value is computed before any is stored.
/// Terms that are the same in all cells are computed in float64, and the others in the arrays' precision.
struct Kernel {
  struct Store {
    int array;
    int term;
  };

  /// Copies what the assignments need out of the graph.
  Kernel(Graph& graph, std::span<const Assignment> assignments);

  /// Refuses a constant that the arrays' precision would lose.
  void check_range(Precision precision) const;

  /// All that it reads or writes.
  [[nodiscard]] std::set<int> arrays() const;
  /// How many it reads and how many it writes, together.
  [[nodiscard]] int arrays_moved(int apart_from = -1) const;

  std::vector<Term> terms;
  std::vector<Store> stores;
};

/// The device memory that a kernel's ids stand for.
template <class Real>
struct Bindings {
  Extent extent{};
  std::span<Real* const> arrays;
  std::span<Real* const> tables;
  const double* dials = nullptr;
  std::uint64_t seed = 0;
  std::int64_t first_cell = 0;  ///< for random numbers, where the arrays are a part of the grid
};

/// Returns a function that queues the kernel on the back end. It borrows the back end and the bound memory.
/// The CPU interprets the kernel over stretches of cells, with SIMD; the GPU compiles it.
template <class Real>
std::function<void()> prepare(CpuBackend& backend, const Kernel& kernel, const Bindings<Real>& bindings);
template <class Real>
std::function<void()> prepare(CudaBackend& backend, const Kernel& kernel, const Bindings<Real>& bindings);

}  // namespace sim::pointwise
