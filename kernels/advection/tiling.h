#pragma once

// How the GPU's kernels cover the grid. A block computes a tile for several steps without hearing from its neighbours,
// so the valid part shrinks by the stencil's reach on each side in each step, and tiles overlap.

#include <string>
#include <vector>

#include "kernels/advection/problem.h"

namespace sim::advection {

constexpr int kLanes = 32;
constexpr int kBandRows = 4;  ///< that a warp holds

/// A compiled kernel.
struct Block {
  bool resident;  ///< see resident_kernel.cuh, and else strip_kernel.cuh
  int columns;    ///< of a thread
  int warps;
  int at_once = 0;  ///< how many the card runs

  bool operator==(const Block&) const = default;
};

/// Tiles own `width` by `height` cells, from column `x_first` and the first moving row.
struct Cover {
  int x_first;
  int width;
  int height;
  int x_margin;
  int y_margin;
  unsigned across;
  unsigned count;
};

struct Tiling {
  Block block;
  int steps;  ///< between two exchanges of ink
  Cover cover;
  std::string name;

  [[nodiscard]] int steps_per_pass() const { return block.resident ? kRoundsPerPass * steps : steps; }

  static constexpr int kRoundsPerPass = 256;
};

/// Those that are worth trying, with the least estimated time first. More steps between exchanges save memory traffic,
/// weights and waiting, and waste more of each tile.
std::vector<Tiling> tilings_for(const std::vector<Block>& blocks, const Region& region, Precision precision);

}  // namespace sim::advection
