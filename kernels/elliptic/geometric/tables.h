#pragma once

#include <array>
#include <vector>

#include "kernels/elliptic/geometric/level.h"
#include "kernels/elliptic/medium.h"

namespace sim::elliptic::geometric {

/// A Level on the host.
struct LevelTables {
  Level level{};                           ///< without its links
  std::array<std::size_t, 3> first_links;  ///< where index 0 of each axis is
};

struct Tables {
  double unit = 1;                  ///< they describe A / unit, whose couplings float32 can hold
  std::vector<LevelTables> levels;  ///< from the grid itself down to one cell
  std::vector<Link> links;          ///< in one piece, as each allocation takes a GPU as long as a small level does
};

/// The medium must be uniform. Each level is its own finite-volume problem, on cells that are equal but for the last.
Tables make_tables(const Medium& medium);

}  // namespace sim::elliptic::geometric
