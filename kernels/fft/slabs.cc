#include "kernels/fft/slabs.h"

#include <algorithm>

namespace sim::fft {
namespace {

Grid grid_of_modes(Grid grid) {
  grid.cells = Modes(grid).extent();
  return grid;
}

// A real part stays with its imaginary part.
CutsAllowed cuts_of_modes(const Grid& grid) {
  if (grid.dimensions == 3) return {0, 1, 0};
  return {Modes(grid).is_half_spectrum() ? 2 : 1, 0, 0};
}

Subdomain slab_of(const Grid& grid, const CutsAllowed& allowed, int count, Ranks* ranks) {
  Extent blocks{};
  std::ranges::transform(allowed, blocks.begin(), [&](int multiple) { return multiple > 0 ? count : 1; });
  return {grid, Partition(grid, blocks, allowed), 0, ranks};
}

}  // namespace

CutsAllowed cuts_for_slabs(const Grid& grid) { return {0, grid.dimensions == 2 ? 1 : 0, grid.dimensions == 3 ? 1 : 0}; }

int most_slabs(const Grid& grid) {
  return static_cast<int>(std::min(count_of(most_blocks(grid, cuts_for_slabs(grid))),
                                   count_of(most_blocks(grid_of_modes(grid), cuts_of_modes(grid)))));
}

Slabs::Slabs(const Grid& grid, int count, Ranks* ranks)
    : cells(slab_of(grid, cuts_for_slabs(grid), count, ranks)),
      modes(slab_of(grid_of_modes(grid), cuts_of_modes(grid), count, ranks)) {}

}  // namespace sim::fft
