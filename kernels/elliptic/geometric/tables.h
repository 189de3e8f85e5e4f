#pragma once

#include <array>
#include <vector>

#include "kernels/elliptic/geometric/level.h"
#include "kernels/elliptic/medium.h"

namespace sim::elliptic::geometric {

/// A Level on the host.
struct LevelTables {
  Level level{};                           ///< without its links
  std::array<std::vector<Link>, 3> links;  ///< from index -kGhosts
};

struct Tables {
  double unit = 1;                  ///< they describe A / unit, whose couplings float32 can hold
  std::vector<LevelTables> levels;  ///< from the grid itself down to one cell
};

/// The medium must be uniform. Each level is its own finite-volume problem, on cells that are equal but for the last.
Tables make_tables(const Medium& medium);

}  // namespace sim::elliptic::geometric
