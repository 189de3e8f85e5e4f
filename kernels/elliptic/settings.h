#pragma once

#include <array>
#include <cstdint>

#include "kernels/krylov/convergence.h"
#include "kernels/ranks/subdomain.h"

namespace sim {
class Hasher;
}

namespace sim::elliptic {

enum class Method : std::uint8_t { kMultigrid, kAdditiveCorrection, kInterpolatedStencil, kTransform };

/// How to solve.
struct Settings {
  Method method = Method::kMultigrid;
  krylov::Goal goal{};
  bool full_multigrid = true;   ///< kMultigrid with constant coefficients: for the first cycle
  int tile = 0;                 ///< kInterpolatedStencil: cells a side
  bool coarse_on_host = false;  ///< kInterpolatedStencil
};

/// What decides the cost of a solve, before any input is read.
struct Outline {
  Grid grid;
  std::array<bool, 6> fixed{};  ///< by side: whether it is a wall with a value
  bool uniform = true;          ///< whether the coefficients are known to be constant
};

/// Whether the time to set up counts.
enum class Use : std::uint8_t { kOnce, kEveryStep };

Method fastest_method(const Outline& outline, Use use);

/// The tile of kInterpolatedStencil that keeps its coarse problem small.
int usual_tile(const Grid& grid);

/// The grid that kTransform works on: an axis with a value at only one end is doubled, by a mirror at the other.
Grid mirrored_grid(const Grid& grid, const std::array<bool, 6>& fixed);

/// What a LinearSolver allocates on its device. It is an estimate where the hierarchy depends on the coefficients.
std::int64_t work_bytes(const Outline& outline, Method method);

/// Nowhere for kTransform, or for a grid that one team solves.
CutsAllowed cuts_allowed(const Outline& outline, const Settings& settings);
/// With the halo that the method needs.
Subdomain subdomain_of(const Outline& outline, const Settings& settings, const Extent& blocks, Ranks* ranks);

void hash(const Settings& settings, Hasher& hasher);

}  // namespace sim::elliptic
