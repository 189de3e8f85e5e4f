#pragma once

// How the GPU's kernel covers the grid. A block computes a tile for several steps without hearing from its neighbours,
// so after the first step the valid part shrinks by the stencil's reach on each side, and tiles overlap.

#include <algorithm>
#include <vector>

#include "kernels/advection/problem.h"

namespace sim::advection {

constexpr int kTileWidth = 64;  ///< a warp, with two columns a thread

struct Tile {
  int rows_per_warp;
  int warps;

  [[nodiscard]] SIM_HOST_DEVICE constexpr int height() const { return rows_per_warp * warps; }
  [[nodiscard]] constexpr int most_steps() const { return (std::min(height(), kTileWidth) - 1) / (2 * kReach) + 1; }
  bool operator==(const Tile&) const = default;
};

struct Tiling {
  Tile tile;
  int steps;

  bool operator==(const Tiling&) const = default;

  /// The cells on each side of a tile that are no longer valid at the end.
  [[nodiscard]] SIM_HOST_DEVICE int margin() const { return kReach * (steps - 1); }
  [[nodiscard]] SIM_HOST_DEVICE int valid_width() const { return kTileWidth - 2 * margin(); }
  [[nodiscard]] SIM_HOST_DEVICE int valid_height() const { return tile.height() - 2 * margin(); }
  [[nodiscard]] int tiles_across(const Region& region) const { return divide_up(region.width(), valid_width()); }
  [[nodiscard]] std::int64_t tile_count(const Region& region) const {
    return std::int64_t{tiles_across(region)} * divide_up(region.height(), valid_height());
  }
};

/// The tiling with the least estimated time a step. More steps a pass save launches, loads and weights, and waste more
/// of each tile; a small grid needs small tiles to occupy every multiprocessor.
Tiling choose_tiling(const std::vector<Tile>& tiles, const Region& region, Precision precision, int multiprocessors);

}  // namespace sim::advection
