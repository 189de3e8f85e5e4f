#pragma once

#include "kernels/flow/layout.h"
#include "kernels/flow/problem.h"

namespace sim::flow {

/// Sets the faces that the sides decide, and the ghosts. It reads only the other faces, so one launch does it all.
/// Run it over extent(): the place along a side, the side, and the component.
template <class Real>
struct ImposeSides {
  Layout layout;
  std::array<Condition, 4> conditions;
  const double* walls;  ///< as Walls::at gives them
  int stride;
  Pair<Real> velocity;

  [[nodiscard]] Extent extent() const { return {stride + 1, 4, 2}; }

  SIM_INLINE void operator()(int place, int side, int component) const {
    const int count = layout.cells[1 - side / 2];
    if (component == side / 2) {
      if (place < count) set_normal(side, place);
    } else if (place <= count) {
      set_tangential(side, place);
    }
  }

  /// `face` counts along the component's own axis, and `row` along the other.
  [[nodiscard]] SIM_INLINE Real& stored(int component, int face, int row) const {
    return velocity[component][component == 0 ? layout.at(face, row) : layout.at(row, face)];
  }

  [[nodiscard]] SIM_INLINE double wall(int side, int component, int place) const {
    return walls[(std::int64_t{2} * side + component) * stride + place];
  }

  [[nodiscard]] SIM_INLINE double on_face(int component, int face, int row) const {
    if (face > 0 && face < layout.cells[component]) return stored(component, face, row);
    const int side = 2 * component + (face > 0 ? 1 : 0);
    if (conditions[side] == Condition::kPeriodic) return stored(component, 0, row);
    return conditions[side] == Condition::kOutflow ? stored(component, face, row) : wall(side, component, row);
  }

  SIM_INLINE void set_normal(int side, int row) const {
    const int component = side / 2;
    const int count = layout.cells[component];
    const int face = side % 2 == 0 ? 0 : count;
    const int outwards = side % 2 == 0 ? -1 : 1;
    if (conditions[side] == Condition::kOutflow) {
      // Upwind: a straight line where the fluid leaves, and a mirror where it comes in.
      const Real here = stored(component, face, row);
      const bool leaves = (here > 0) == (outwards > 0);
      const Real inner = stored(component, face - outwards, row);
      stored(component, face + outwards, row) = leaves ? 2 * here - inner : inner;
    } else if (conditions[side] == Condition::kPeriodic && face == 0) {
      stored(component, -1, row) = stored(component, count - 1, row);
    } else {
      stored(component, face, row) = static_cast<Real>(on_face(component, face, row));
    }
  }

  SIM_INLINE void set_tangential(int side, int face) const {
    const int component = 1 - side / 2;
    const int last = layout.cells[side / 2] - 1;
    const bool low = side % 2 == 0;
    const bool wraps = conditions[side] == Condition::kPeriodic;
    const double inner = on_face(component, face, low == wraps ? last : 0);
    stored(component, face, low ? -1 : last + 1) =
        static_cast<Real>(conditions[side] == Condition::kVelocity ? 2 * sliding(side, face) - inner : inner);
  }

  /// A side's own velocity along itself, between two of its faces.
  [[nodiscard]] SIM_INLINE double sliding(int side, int corner) const {
    const int component = 1 - side / 2;
    const int last = layout.cells[component] - 1;
    const bool wraps = conditions[std::size_t{2} * component] == Condition::kPeriodic;
    const int before = corner > 0 ? corner - 1 : last * static_cast<int>(wraps);
    const int after = corner <= last ? corner : last * static_cast<int>(!wraps);
    return (wall(side, component, before) + wall(side, component, after)) / 2;
  }
};

}  // namespace sim::flow
