#pragma once

#include <atomic>

#include "kernels/euler/fluxes.h"

namespace sim::euler {

/// The outward areas that close the dual volume of a point on the boundary.
template <class G>
struct Border {
  typename G::Vector wall;
  typename G::Vector open;
  typename G::Vector loaded;                         ///< the part of the wall whose force counts
  std::array<typename G::Vector, G::kAxes> blocked;  ///< from mesh::blocked_directions
  int node;
};

/// An update of a point that was not physical.
struct Fault {
  int moment = 0;  ///< the stage, from 1, within its batch of steps; 0 if there was none
  float density = 0;
  float pressure = 0;
};

/// Lets the stages after a fault see it. All who raise it in one stage write the same moment.
struct Alarm {
  int* moment;

  SIM_INLINE void raise(int now) const {
#ifdef __CUDA_ARCH__
    *moment = now;
#else
    std::atomic_ref(*moment).store(now, std::memory_order_relaxed);
#endif
  }

  [[nodiscard]] SIM_INLINE bool raised_before(int now) const {
#ifdef __CUDA_ARCH__
    const int raised = *moment;
#else
    const int raised = std::atomic_ref(*moment).load(std::memory_order_relaxed);
#endif
    return raised != 0 && raised < now;
  }
};

/// What a first stage sees at a point.
template <class Real>
struct Gauge {
  Real imbalance;  ///< the mean square of its equations' net fluxes, each as a share of the gross
  Real radii;      ///< Gas::radius, summed over its faces
};

/// The end of a stage at one point. All arrays are by place.
template <class G>
struct Update {
  using Real = typename G::Real;
  using State = typename G::State;
  using Conserved = typename G::Conserved;

  static constexpr int kBytes = 2 * sizeof(State) + sizeof(Real) + sizeof(int);

  G gas;
  State free_stream;
  const int* border_at;  ///< -1 inside
  const Border<G>* borders;
  Real* pace;  ///< 1 / volume, or a local step over the volume
  Fault* faults;
  Alarm alarm;

  const State* start = nullptr;
  const State* current = nullptr;
  State* next = nullptr;  ///< which may be `start`, unless that is `current`
  Real weight = 0;
  Real mix = 0;
  Real local_cfl = 0;  ///< if positive, this stage sets the pace
  int moment = 0;
  Gauge<Real>* gauges = nullptr;  ///< if given, it only measures

  /// Takes the net flux out through the point's edges, and the sum of their radii.
  SIM_INLINE void operator()(int node, Conserved outflow, Real radii) const {
    const State own = current[node];
    const bool halted = alarm.raised_before(moment);
    const int border = border_at[node];
    if (border >= 0) add_boundary(borders[border], own, outflow, radii);
    if (gauges != nullptr) {
      gauges[node] = {radii > 0 ? imbalance(own, outflow, radii) : 0, radii};
      return;
    }
    if (local_cfl > 0) pace[node] = radii > 0 ? 2 * local_cfl / radii : 0;
    const Real factor = weight * pace[node];
    const Conserved now = G::conserved(own);
    Conserved values = G::conserved(start[node]);
    unrolled<G::kEquations>(
        [&](int index) { values[index] += mix * (now[index] - values[index]) - factor * outflow[index]; });
    if (border >= 0) keep_along(borders[border], values);
    const State result = gas.state(values);
    // The last sound state stays and the rest of the batch changes nothing, so the fields show what led to the fault.
    next[node] = result.is_physical() && !halted ? result : own;
    if (result.is_physical() || halted) return;
    faults[node] = {moment, static_cast<float>(result.density), static_cast<float>(result.pressure)};
    alarm.raise(moment);
  }

 private:
  SIM_INLINE void add_boundary(const Border<G>& border, const State& own, Conserved& outflow, Real& radii) const {
    unrolled<G::kAxes>([&](int axis) { outflow[1 + axis] += own.pressure * border.wall[axis]; });
    radii += G::radius(own, border.wall) + G::radius(own, border.open);
    if (G::dot(border.open, border.open) > 0) {
      // Each wave comes from its own side. Unlike Riemann invariants, this has no jump where the gas runs along it.
      const Conserved flux = roe_flux(gas, own, free_stream, border.open);
      unrolled<G::kEquations>([&](int index) { outflow[index] += flux[index]; });
    }
    keep_along(border, outflow);
  }

  // A wall pushes back on all momentum across it.
  SIM_INLINE static void keep_along(const Border<G>& border, Conserved& values) {
    unrolled<G::kAxes>([&](int which) {
      const typename G::Vector normal = border.blocked[which];
      Real across = 0;
      unrolled<G::kAxes>([&](int axis) { across += values[1 + axis] * normal[axis]; });
      unrolled<G::kAxes>([&](int axis) { values[1 + axis] -= across * normal[axis]; });
    });
  }

  SIM_INLINE static Real imbalance(const State& own, Conserved outflow, Real radii) {
    unrolled<G::kAxes>([&](int axis) { outflow[1 + axis] /= own.sound_speed; });
    outflow[G::kEnergy] /= own.enthalpy;
    Real sum = 0;
    unrolled<G::kEquations>([&](int index) {
      const Real share = outflow[index] / (own.density * radii);
      sum += share * share;
    });
    return sum / G::kEquations;
  }
};

}  // namespace sim::euler
