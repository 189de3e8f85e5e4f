#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "kernels/device/fill_and_copy.h"
#include "kernels/device/replay.h"
#include "kernels/elliptic/aggregation/hierarchy.h"
#include "kernels/elliptic/aggregation/schedule.h"
#include "kernels/elliptic/cycle.h"
#include "kernels/elliptic/host_medium.h"

namespace sim::elliptic::aggregation {

/// Symmetric cycles that sum residuals over aggregates and add a constant correction to each. It borrows the operator.
template <class Backend, class Operator>
class AggregateCycle : public Cycle<double> {
 public:
  AggregateCycle(Backend& backend, const Medium& medium, const Operator& a, const Recipe& recipe)
      : backend_(backend), a_(a), colours_(GridColours::of(medium.grid)) {
    const std::vector<CoarseLevel> hierarchy = make_hierarchy(HostMedium(backend, medium).get(), recipe);
    std::vector<Nodes> levels;
    for (const auto& [family, graph, colouring] : hierarchy) {
      levels.push_back({keep(to_device(backend, family.parents)), keep(to_device(backend, family.first_child)),
                        keep(to_device(backend, family.children)), keep(to_device(backend, graph.first_edge)),
                        keep(to_device(backend, graph.neighbours)), keep(to_device(backend, graph.couplings)),
                        keep(to_device(backend, graph.ground)), keep(to_device(backend, colouring.nodes)),
                        keep(backend.template allocate<double>(graph.size() + 1)),
                        keep(backend.template allocate<double>(graph.size() + 1))});
      colour_starts_.push_back(colouring.first);
    }
    first_level_ = levels.front();
    hierarchy_ = {keep(to_device(backend, levels)), keep(to_device(backend, invert(hierarchy.back().graph)))};
    plan(CycleShape::kV);
  }

  void apply(const double* residual, double* error, bool /*from_nothing*/) override {
    replay_.run(backend_, [this, residual, error] { cycle(residual, error); });
  }

  [[nodiscard]] int sweeps() const override { return 2 * kSweeps; }

  void strengthen() override {
    if (shape_ == CycleShape::kV) plan(CycleShape::kW);
  }

 private:
  static constexpr int kSmallStep = 2048;  // nodes

  template <class Buffer>
  auto* keep(Buffer buffer) {
    auto* start = buffer.get();
    memory_.push_back(std::make_shared<Buffer>(std::move(buffer)));
    return start;
  }

  void plan(CycleShape shape) {
    shape_ = shape;
    steps_ = schedule(count_of(a_.cells), colour_starts_, shape);
    steps_on_device_ = keep(to_device(backend_, steps_));
    replay_ = {};
  }

  void cycle(const double* f, double* u) {
    backend_.for_each(count_of(a_.cells), Fill<double>{0, u});
    smooth(f, u, false);
    backend_.for_each(colour_starts_.front().back(), RestrictGrid<Operator>{a_, f, u, first_level_});
    solve_coarse_levels();
    backend_.for_each(count_of(a_.cells), CorrectGrid{correction_weight(shape_), first_level_, u});
    smooth(f, u, true);
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): the back end writes through it
  void smooth(const double* f, double* u, bool reversed) {
    const Extent pairs{divide_up(a_.cells[0], 2), a_.cells[1], a_.cells[2]};
    for (int turn = 0; turn < kSweeps * colours_.count; ++turn) {
      const int colour = reversed ? colours_.count - 1 - turn % colours_.count : turn % colours_.count;
      backend_.for_each(pairs, RelaxGrid<Operator>{a_, colours_, colour, f, u});
    }
  }

  void solve_coarse_levels() {
    for (auto step = steps_.begin(); step != steps_.end();) {
      const auto large = std::find_if(step, steps_.end(), [](const Step& next) { return next.count > kSmallStep; });
      if (large == step) {
        backend_.for_each(step->count, OneStep{hierarchy_, *step});
        ++step;
      } else {
        const Step* first = steps_on_device_ + (step - steps_.begin());
        backend_.for_each_team(1, {1024, 0}, ManySteps{hierarchy_, first, static_cast<int>(large - step)});
        step = large;
      }
    }
  }

  Backend& backend_;
  Operator a_;
  GridColours colours_;
  std::vector<std::shared_ptr<void>> memory_;
  std::vector<std::vector<int>> colour_starts_;  // by level
  Nodes first_level_{};
  Hierarchy hierarchy_{};
  CycleShape shape_ = CycleShape::kV;
  std::vector<Step> steps_;
  const Step* steps_on_device_ = nullptr;
  Replay replay_;
};

}  // namespace sim::elliptic::aggregation
