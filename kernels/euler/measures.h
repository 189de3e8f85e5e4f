#pragma once

// The terms of the solver's reductions.

#include <cstdint>

#include "kernels/device/sums.h"
#include "kernels/euler/update.h"

namespace sim::euler {

struct Totals {
  double imbalance = 0;
  double points = 0;  ///< that are in a cell
  double mass = 0;
  double energy = 0;
  double crossings = 0;  ///< the greatest Courant number of a unit step

  SIM_HOST_DEVICE void merge(const Totals& other) {
    imbalance += other.imbalance;
    points += other.points;
    mass += other.mass;
    energy += other.energy;
    crossings = greater(crossings, other.crossings);
  }
};

template <class G>
struct TakeTotals {
  static constexpr int kBytes = sizeof(typename G::State) + sizeof(Gauge<typename G::Real>) + sizeof(double);

  const typename G::State* states;
  const Gauge<typename G::Real>* gauges;
  const double* volumes;

  SIM_INLINE Totals operator()(std::int64_t place) const {
    const double volume = volumes[place];
    if (volume == 0) return {};
    const typename G::Conserved values = G::conserved(states[place]);
    return {gauges[place].imbalance, 1, volume * values[0], volume * values[G::kEnergy],
            gauges[place].radii / (2 * volume)};
  }
};

/// Along two directions, of the pressure above the free stream's.
template <class G>
struct TakeForces {
  const Border<G>* borders;
  const typename G::State* states;
  typename G::Vector first;
  typename G::Vector second;

  SIM_INLINE Sums operator()(std::int64_t index) const {
    const Border<G> border = borders[index];
    const double pressure = static_cast<double>(states[border.node].pressure) - 1;
    return {pressure * G::dot(border.loaded, first), pressure * G::dot(border.loaded, second)};
  }
};

/// The one at the first point.
struct FirstFault {
  Fault fault{};
  int point = -1;

  SIM_HOST_DEVICE void merge(const FirstFault& other) {
    if (other.point >= 0 && (point < 0 || other.point < point)) *this = other;
  }
};

struct FindFault {
  static constexpr int kBytes = sizeof(Fault);

  const Fault* faults;
  const int* point_at;

  SIM_INLINE FirstFault operator()(std::int64_t place) const {
    return faults[place].moment == 0 ? FirstFault{} : FirstFault{faults[place], point_at[place]};
  }
};

}  // namespace sim::euler
