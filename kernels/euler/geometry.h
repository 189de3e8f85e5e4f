#pragma once

#include <span>
#include <vector>

#include "kernels/core/stopwatch.h"
#include "kernels/device/tabulate.h"
#include "kernels/edges/plan.h"
#include "kernels/euler/domain.h"
#include "kernels/euler/loops.h"
#include "kernels/mesh/vectors.h"

namespace sim::euler {

/// What the tables of a point's edges need to know of it.
struct Star {
  double surface = 0;
  int edges = 0;
  bool on_boundary = false;
};

template <class G>
struct TabulateEdges {
  const int* visit_at;
  const edges::Ends* ends;
  const mesh::Point* areas;
  const Star* stars;
  bool for_jst;
  EdgeTables<G> tables;

  SIM_INLINE void operator()(std::int64_t slot) const {
    const int edge = visit_at[slot] / 2;
    const int reversed = visit_at[slot] % 2;
    const mesh::Point area = areas[edge];
    unrolled<G::kAxes>(
        [&](int axis) { tables.areas[axis][slot] = static_cast<typename G::Real>((1 - 2 * reversed) * area[axis]); });
    if (!for_jst) return;
    const Star a = stars[ends[edge][reversed]];
    const Star b = stars[ends[edge][1 - reversed]];
    const double size = std::sqrt(Gas<double, 3>::dot(area, area));
    const double shares = std::pow(4 * size / a.surface, 0.3) + std::pow(4 * size / b.surface, 0.3);
    tables.scalings[slot] = {static_cast<float>(size > 0 ? 4 / shares : 0),
                             static_cast<float>(3.0 / a.edges + 3.0 / b.edges)};
    // A point on the boundary looks only along it, or a mere slope towards the boundary would seem rough.
    tables.takers[slot] = (!a.on_boundary || b.on_boundary ? 1 : 0) | (!b.on_boundary || a.on_boundary ? 2 : 0);
  }
};

/// A Domain on a device, by place and by slot.
template <class Backend, class G>
class Geometry {
 public:
  using Real = typename G::Real;

  Geometry(Backend& backend, const Problem& problem, const Domain& domain) {
    const auto ends = to_device(backend, domain.dual.edges);
    const edges::Graph graph{static_cast<int>(domain.points.size()), static_cast<int>(domain.dual.edges.size()),
                             ends.get(), domain.points};
    plan_ = make_plan(backend, graph, problem.reduction, footprint_of<G>(problem.scheme), kPrecisionOf<Real>);
    const Stopwatch watch;
    tabulate_edges(backend, domain, ends.get(), problem.scheme == Scheme::kJst);
    tabulate_points(backend, domain);
    backend.synchronize();
    plan_.report.reorder_seconds += watch.seconds();
  }

  [[nodiscard]] const edges::Plan<Backend>& plan() const { return plan_; }
  [[nodiscard]] const EdgeTables<G>& tables() const { return tables_; }
  [[nodiscard]] const double* volumes() const { return volumes_.get(); }
  [[nodiscard]] const int* border_at() const { return border_at_.get(); }
  [[nodiscard]] const Border<G>* borders() const { return borders_.get(); }
  [[nodiscard]] int border_count() const { return border_count_; }

 private:
  void tabulate_edges(Backend& backend, const Domain& domain, const edges::Ends* ends, bool for_jst) {
    std::vector<Star> stars(domain.points.size());
    for (const BorderAreas& border : domain.borders)
      stars[border.point] = {mesh::length(border.wall) + mesh::length(border.open), 0, true};
    for (std::size_t edge = 0; edge < domain.dual.edges.size(); ++edge) {
      for (const int point : domain.dual.edges[edge]) {
        stars[point].surface += mesh::length(domain.dual.areas[edge]);
        ++stars[point].edges;
      }
    }
    const std::int64_t slots = plan_.layout.slots;
    for (int axis = 0; axis < G::kAxes; ++axis) {
      areas_[axis] = backend.template allocate<Real>(slots);
      tables_.areas[axis] = areas_[axis].get();
    }
    if (for_jst) {
      scalings_ = backend.template allocate<Scaling>(slots);
      takers_ = backend.template allocate<std::uint8_t>(slots);
    }
    tables_.scalings = scalings_.get();
    tables_.takers = takers_.get();
    backend.for_each(slots, TabulateEdges<G>{plan_.visit_at.get(), ends, to_device(backend, domain.dual.areas).get(),
                                             to_device(backend, stars).get(), for_jst, tables_});
    plan_.visit_at.reset();
  }

  void tabulate_points(Backend& backend, const Domain& domain) {
    std::vector<int> border_of(domain.points.size(), -1);
    for (int index = 0; const BorderAreas& border : domain.borders) border_of[border.point] = index++;
    // First the point at each place, and then its border.
    std::vector<int> at_place = to_host(backend, plan_.node_at.get(), plan_.layout.nodes);
    std::vector<double> volumes(domain.points.size());
    std::vector<Border<G>> borders(domain.borders.size());
    for (int place = 0; place < std::ssize(at_place); ++place) {
      volumes[place] = domain.dual.volumes[at_place[place]];
      const int border = at_place[place] = border_of[at_place[place]];
      if (border < 0) continue;
      const BorderAreas& areas = domain.borders[border];
      borders[border] = {G::vector(areas.wall), G::vector(areas.open), G::vector(areas.loaded), {}, place};
      for (int axis = 0; axis < G::kAxes; ++axis) borders[border].blocked[axis] = G::vector(areas.blocked[axis]);
    }
    volumes_ = to_device(backend, volumes);
    border_at_ = to_device(backend, at_place);
    borders_ = to_device(backend, borders);
    border_count_ = static_cast<int>(borders.size());
  }

  edges::Plan<Backend> plan_{};
  std::array<BufferOf<Backend, Real>, G::kAxes> areas_;
  BufferOf<Backend, Scaling> scalings_;
  BufferOf<Backend, std::uint8_t> takers_;
  EdgeTables<G> tables_{};
  BufferOf<Backend, double> volumes_;
  BufferOf<Backend, int> border_at_;
  BufferOf<Backend, Border<G>> borders_;
  int border_count_ = 0;
};

}  // namespace sim::euler
