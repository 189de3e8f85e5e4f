#include "kernels/advection/tiling.h"

#include <limits>

namespace sim::advection {
namespace {

// Nanoseconds on an H100, fitted to `advection_benchmark --tilings`.
constexpr double kLaunch = 3500;
constexpr double kLoadPerCell = 0.55;
constexpr double kStepPerCell = 0.11;

double time_per_step(const Tiling& tiling, const Region& region, Precision precision, int multiprocessors) {
  const auto waves = static_cast<double>(divide_up<std::int64_t>(tiling.tile_count(region), multiprocessors));
  const double cells = kTileWidth * tiling.tile.height() * (precision == Precision::kFloat64 ? 2 : 1);
  return (kLaunch + waves * cells * (kLoadPerCell + kStepPerCell * tiling.steps)) / tiling.steps;
}

}  // namespace

Tiling choose_tiling(const std::vector<Tile>& tiles, const Region& region, Precision precision, int multiprocessors) {
  Tiling best{tiles.at(0), 1};
  double least = std::numeric_limits<double>::infinity();
  for (const Tile& tile : tiles) {
    for (int steps = 1; steps <= tile.most_steps(); ++steps) {
      if (const double time = time_per_step({tile, steps}, region, precision, multiprocessors); time < least) {
        least = time;
        best = {tile, steps};
      }
    }
  }
  return best;
}

}  // namespace sim::advection
