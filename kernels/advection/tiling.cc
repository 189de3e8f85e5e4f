#include "kernels/advection/tiling.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

namespace sim::advection {
namespace {

// Rough nanoseconds on an H100. Only the order that they give matters, and `simctl tune` shows the true one.
constexpr double kLaunch = 3000;
constexpr double kExchange = 900;
constexpr double kBandStep = 17;  // for each column of a thread, in float32
constexpr double kBarrier = 50;
constexpr double kIdleWarp = 1;
constexpr int kSchedulers = 4;  // of a multiprocessor

constexpr std::array kWaves = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32};
constexpr int kWavesTried = 3;
constexpr int kWidestRow = 4;  // of a thread

// By nanoseconds a step. Equals stay in the order of their blocks.
using Estimates = std::multimap<double, Tiling>;

class Planner {
 public:
  Planner(const Block& block, const Region& region, Precision precision)
      : block_(block),
        region_(region),
        band_step_(kBandStep * block.columns * (precision == Precision::kFloat64 ? 2 : 1)) {}

  void add_resident(Estimates& all) const {
    for (int steps = 1; 2 * kReach * steps < kBandRows * block_.warps; ++steps) {
      const int cuts = block_.at_once / static_cast<int>(cover_of(steps, 1).across);
      if (cuts == 0) return;
      const Cover cover = cover_of(steps, divide_up(region_.height(), cuts));
      if (cover.height + 2 * cover.y_margin > kBandRows * block_.warps) return;
      double round = kExchange + kIdleWarp * block_.warps * steps;
      for (int left = 0; left < steps; ++left) {
        const int bands = divide_up(cover.y_margin + cover.height + kReach * left, kBandRows) -
                          (cover.y_margin - kReach * left) / kBandRows;
        round += kBarrier + divide_up(bands, kSchedulers) * kSchedulers * band_step_;
      }
      all.emplace(round / steps, tiling_of(steps, cover, "resident", ""));
    }
  }

  // Strips are cut so that they fill the card in whole waves.
  void add_strips(Estimates& all) const {
    const int steps = block_.warps - 2;
    const double turn = kBarrier + block_.warps * band_step_;
    Estimates found;
    int last_height = 0;
    for (const int waves : kWaves) {
      const int cuts = std::max<int>(1, waves * block_.at_once / static_cast<int>(cover_of(steps, 1).across));
      const Cover cover = cover_of(steps, kBandRows * divide_up(region_.height(), kBandRows * cuts));
      if (std::exchange(last_height, cover.height) == cover.height) continue;
      const int turns = divide_up(cover.height + 2 * cover.y_margin, kBandRows) + block_.warps;
      const double time = kLaunch + turn * turns * divide_up<unsigned>(cover.count, block_.at_once);
      found.emplace(time / steps, tiling_of(steps, cover, "strips", " waves=" + std::to_string(waves)));
    }
    all.insert(found.begin(), std::ranges::next(found.begin(), kWavesTried, found.end()));
  }

 private:
  [[nodiscard]] Cover cover_of(int steps, int height) const {
    const int x_margin = block_.columns * divide_up(kReach * steps, block_.columns);
    const int width = kLanes * block_.columns - 2 * x_margin;
    const int x_first = region_.x_begin / kWidestRow * kWidestRow;
    const unsigned across = divide_up(region_.x_end - x_first, width);
    const auto count = std::min<std::int64_t>(std::int64_t{across} * divide_up(region_.height(), height), INT32_MAX);
    return {x_first, width, height, x_margin, kReach * steps, across, static_cast<unsigned>(count)};
  }

  [[nodiscard]] Tiling tiling_of(int steps, const Cover& cover, const std::string& kind,
                                 const std::string& more) const {
    return {block_, steps, cover,
            kind + " warps=" + std::to_string(block_.warps) + " points=" + std::to_string(kBandRows * block_.columns) +
                " steps=" + std::to_string(steps) + more};
  }

  Block block_;
  Region region_;
  double band_step_;
};

}  // namespace

std::vector<Tiling> tilings_for(const std::vector<Block>& blocks, const Region& region, Precision precision) {
  Estimates estimates;
  for (const Block& block : blocks) {
    const Planner planner(block, region, precision);
    block.resident ? planner.add_resident(estimates) : planner.add_strips(estimates);
  }
  std::vector<Tiling> tilings(estimates.size());
  std::ranges::transform(estimates, tilings.begin(), &Estimates::value_type::second);
  return tilings;
}

}  // namespace sim::advection
