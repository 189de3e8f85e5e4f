#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "kernels/device/atomics.h"
#include "kernels/molecular/cells.h"
#include "kernels/molecular/problem.h"

namespace sim::molecular {

/// Runs of atoms count into different copies of the bins, so that threads seldom meet.
constexpr int kBinCopies = 64;

struct CountPairs {
  static constexpr int kCost = 256;
  static constexpr int kAtomsARun = 32;

  CellView cells;
  int bins;
  double range;
  std::uint64_t* counts;

  SIM_INLINE void operator()(std::int64_t index) const {
    const int rank = static_cast<int>(index);
    const Spot own = cells.spot(rank);
    const auto unit = cells.units<double>();
    const double bins_a_length = bins / range;
    std::uint64_t* copy = counts + index / kAtomsARun % kBinCopies * bins;
    cells.for_each_run(own, [&](int first, int end) {
      for (int other = std::max(first, rank + 1); other < end; ++other) {
        const double squared = cells.squared_distance(own, other, unit);
        if (squared >= range * range) continue;
        increment_atomically(copy[std::min(static_cast<int>(std::sqrt(squared) * bins_a_length), bins - 1)]);
      }
    });
  }
};

/// Waits for, and returns, the number of pairs in each bin. The positions, of shape (atoms, 3), lie within the box.
template <class Backend, class Real>
std::vector<double> count_pairs(Backend& backend, const Problem& problem, const Real* positions) {
  const Timer timer("radial distribution");
  const int bins = problem.rdf.count;
  const int all = kBinCopies * bins;
  Cells<Backend> cells(backend, problem.atoms.box, problem.rdf.range, problem.atoms.count);
  const auto counts = Backend::template allocate<std::uint64_t>(all);
  backend.for_each(all, Fill<std::uint64_t>{0, counts.get()});
  backend.for_each(problem.atoms.count, CountPairs{cells.sort(positions), bins, problem.rdf.range, counts.get()});
  std::vector<double> pairs(bins);
  for (int index = 0; const std::uint64_t count : to_host(backend, counts.get(), all))
    pairs[index++ % bins] += static_cast<double>(count);
  return pairs;
}

}  // namespace sim::molecular
