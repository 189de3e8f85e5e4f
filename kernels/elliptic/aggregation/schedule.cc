#include "kernels/elliptic/aggregation/schedule.h"

namespace sim::elliptic::aggregation {
namespace {

// A level is visited twice only if it has shrunk by this factor since the last that was, which bounds the work.
constexpr double kLeastShrinkage = 1.9;

struct Scheduler {
  const std::vector<LevelOutline>& levels;
  CycleShape shape;
  std::vector<Step> steps{};

  [[nodiscard]] int size(int level) const { return levels[level].colour_starts.back(); }

  void share(int level) {
    if (levels[level].role == Role::kShared) steps.push_back({Step::Kind::kShare, level, 0});
  }

  void smooth(int level, bool reversed) {
    const std::vector<int>& first = levels[level].colour_starts;
    const int colours = static_cast<int>(first.size()) - 1;
    for (int turn = 0; turn < kSweeps * colours; ++turn) {
      const int colour = reversed ? colours - 1 - turn % colours : turn % colours;
      steps.push_back({Step::Kind::kRelax, level, first[colour + 1] - first[colour], first[colour]});
      share(level);
    }
  }

  void hand_over(int level, double size_when_doubled) {
    steps.push_back({Step::Kind::kGather, level, 0});
    if (level + 1 < std::ssize(levels)) {
      steps.push_back({Step::Kind::kClear, level + 1, size(level + 1)});
      solve(level + 1, size_when_doubled);
    }
    steps.push_back({Step::Kind::kScatter, level, 0});
  }

  void solve(int level, double size_when_doubled) {
    const LevelOutline& outline = levels[level];
    if (outline.role == Role::kHandedOver) {
      hand_over(level, size_when_doubled);
      return;
    }
    if (level + 1 == std::ssize(levels)) {
      steps.push_back({Step::Kind::kSolve, level, size(level)});
      return;
    }
    if (outline.ghosts > 0) steps.push_back({Step::Kind::kClear, level, outline.ghosts, size(level)});
    const auto nodes = static_cast<double>(outline.nodes_in_all);
    const bool twice = shape == CycleShape::kW && kLeastShrinkage * nodes <= size_when_doubled;
    for (int visit = 0; visit < (twice ? 2 : 1); ++visit) {
      smooth(level, false);
      steps.push_back({Step::Kind::kRestrict, level, size(level + 1)});
      solve(level + 1, twice ? nodes : size_when_doubled);
      steps.push_back({Step::Kind::kCorrect, level, size(level), 0, correction_weight(shape)});
      share(level);
      smooth(level, true);
    }
  }
};

}  // namespace

std::vector<Step> schedule(std::int64_t cells, const std::vector<LevelOutline>& levels, CycleShape shape) {
  Scheduler scheduler{levels, shape};
  scheduler.solve(0, static_cast<double>(cells));
  return std::move(scheduler.steps);
}

}  // namespace sim::elliptic::aggregation
