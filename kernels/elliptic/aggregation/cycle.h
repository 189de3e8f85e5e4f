#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <vector>

#include "kernels/device/instruments.h"
#include "kernels/device/replay.h"
#include "kernels/elliptic/aggregation/rim.h"
#include "kernels/elliptic/aggregation/schedule.h"
#include "kernels/elliptic/cycle.h"
#include "kernels/elliptic/host_medium.h"
#include "kernels/ranks/exchange.h"

namespace sim::elliptic::aggregation {

/// Symmetric cycles that sum residuals over aggregates and add a constant correction to each. It borrows the operator.
template <class Backend, class Operator>
class AggregateCycle : public Cycle<double> {
 public:
  AggregateCycle(Backend& backend, const Medium& medium, const Subdomain& domain, const Operator& a,
                 const Recipe& recipe)
      : backend_(backend),
        a_(a),
        colours_(GridColours::of(domain)),
        cells_in_all_(medium.grid.cell_count()),
        halo_(halo_exchange(domain, kSweeps * colours_.count, Precision::kFloat64)) {
    const std::vector<CoarseLevel> hierarchy =
        make_hierarchy(HostMedium(backend, medium.on(domain)).get(), domain, recipe);
    for (const auto& [family, graph, colouring, nodes_in_all, role, contacts] : hierarchy) {
      const int ghosts = role == Role::kShared ? count_ghosts(contacts) : 0;
      if (role != Role::kWhole) exchanges_.try_emplace(static_cast<int>(levels_.size()), domain.ranks(), contacts);
      levels_.push_back({keep(to_device(backend, family.parents)), keep(to_device(backend, family.first_child)),
                         keep(to_device(backend, family.children)), keep(to_device(backend, graph.first_edge)),
                         keep(to_device(backend, graph.neighbours)), keep(to_device(backend, graph.couplings)),
                         keep(to_device(backend, graph.ground)), keep(to_device(backend, colouring.nodes)),
                         keep(backend.template allocate<double>(graph.size() + 1)),
                         keep(backend.template allocate<double>(graph.size() + ghosts + 1))});
      outlines_.push_back({colouring.first, nodes_in_all, role, ghosts});
      level_bytes_.push_back(kNodeBytes * graph.size() + kEdgeBytes * static_cast<double>(graph.neighbours.size()));
    }
    hierarchy_.levels = keep(to_device(backend, levels_));
    if (domain.rank() == 0) hierarchy_.inverse = keep(to_device(backend, invert(hierarchy.back().graph)));
    plan(CycleShape::kV);
  }

  void apply(const double* residual, double* error, bool /*from_nothing*/) override {
    if (!exchanges_.empty()) return cycle(residual, error);
    replay_.run(backend_, [this, residual, error] { cycle(residual, error); });
  }

  [[nodiscard]] int sweeps() const override { return 2 * kSweeps; }

  void strengthen() override {
    if (shape_ == CycleShape::kV) plan(CycleShape::kW);
  }

 private:
  static constexpr int kSmallStep = 2048;  // nodes
  static constexpr double kNodeBytes = 5 * sizeof(double) + sizeof(int);
  static constexpr double kEdgeBytes = sizeof(double) + sizeof(int);

  template <class Buffer>
  auto* keep(Buffer buffer) {
    auto* start = buffer.get();
    memory_.push_back(std::make_shared<Buffer>(std::move(buffer)));
    return start;
  }

  void plan(CycleShape shape) {
    shape_ = shape;
    steps_ = schedule(cells_in_all_, outlines_, shape);
    steps_on_device_ = keep(to_device(backend_, steps_));
    coarse_bytes_ = 0;
    for (const Step& step : steps_) coarse_bytes_ += bytes_of(step);
    replay_ = {};
  }

  void cycle(const double* f, double* u) {
    smooth(f, u, false);
    backend_.for_each(outlines_.front().colour_starts.back(), RestrictGrid<Operator>{a_, f, u, levels_.front()});
    solve_coarse_levels();
    backend_.for_each(count_of(a_.cells), CorrectGrid{correction_weight(shape_), levels_.front(), u});
    halo_.run(u);
    smooth(f, u, true);
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): the back end writes through it
  void smooth(const double* f, double* u, bool reversed) {
    const Extent pairs{divide_up(a_.cells[0], 2), a_.cells[1], a_.cells[2]};
    if (!reversed) backend_.for_each(pairs, RelaxFromZero<Operator>{a_, colours_, f, u});
    for (int turn = reversed ? 0 : 1; turn < kSweeps * colours_.count; ++turn) {
      const int colour = reversed ? colours_.count - 1 - turn % colours_.count : turn % colours_.count;
      backend_.for_each(pairs, RelaxGrid<Operator>{a_, colours_, colour, f, u});
    }
  }

  [[nodiscard]] double bytes_of(const Step& step) const {
    if (step.kind == Step::Kind::kRestrict) return level_bytes_[step.level];
    if (step.kind != Step::Kind::kRelax) return static_cast<double>(step.count) * CorrectGrid::kBytes;
    return level_bytes_[step.level] * step.count / std::max(outlines_[step.level].colour_starts.back(), 1);
  }

  void exchange(const Step& step) {
    const Nodes& own = levels_[step.level];
    const Nodes whole = step.level + 1 < std::ssize(levels_) ? levels_[step.level + 1] : Nodes{};
    NodeExchange& nodes = exchanges_.at(step.level);
    if (step.kind == Step::Kind::kShare) nodes.run(own.u, own.u);
    if (step.kind == Step::Kind::kGather) nodes.run(own.f, whole.f);
    if (step.kind == Step::Kind::kScatter) nodes.run(own.u, whole.u, Way::kBack);
  }

  void solve_coarse_levels() {
    const Timer timer("coarse levels", coarse_bytes_);
    for (auto step = steps_.begin(); step != steps_.end();) {
      const auto large = std::find_if(step, steps_.end(),
                                      [](const Step& next) { return next.count > kSmallStep || next.is_exchange(); });
      if (large == step) {
        step->is_exchange() ? exchange(*step) : backend_.for_each(step->count, OneStep{hierarchy_, *step});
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
  std::int64_t cells_in_all_;
  Exchange halo_;  // for the sweeps after the correction; those before it need only the residual's
  std::map<int, NodeExchange> exchanges_;  // by level
  std::vector<std::shared_ptr<void>> memory_;
  std::vector<LevelOutline> outlines_;
  std::vector<double> level_bytes_;
  double coarse_bytes_ = 0;  // that a cycle moves
  std::vector<Nodes> levels_;
  Hierarchy hierarchy_{};
  CycleShape shape_ = CycleShape::kV;
  std::vector<Step> steps_;
  const Step* steps_on_device_ = nullptr;
  Replay replay_;
};

}  // namespace sim::elliptic::aggregation
