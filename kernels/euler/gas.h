#pragma once

#include <array>
#include <cmath>

#include "kernels/core/unrolled.h"

namespace sim::euler {

/// A perfect gas in so many dimensions.
template <class Number, int kDimensions>
struct Gas {
  using Real = Number;
  static constexpr int kAxes = kDimensions;
  static constexpr int kEquations = kAxes + 2;
  static constexpr int kEnergy = kAxes + 1;

  using Vector = std::array<Real, kAxes>;
  /// Mass, momentum and energy: in a unit of volume, or through a face.
  using Conserved = std::array<Real, kEquations>;

  /// The last two follow from the others, and spare every edge a division and a root.
  struct alignas(2 * sizeof(Real)) State {
    static constexpr int kValues = kAxes + 4;

    Real density;
    Vector velocity;
    Real pressure;
    Real enthalpy;  ///< total, of a unit of mass
    Real sound_speed;

    [[nodiscard]] SIM_INLINE bool is_physical() const { return density > 0 && pressure > 0 && sound_speed < INFINITY; }
  };

  Real gamma;

  SIM_INLINE static Vector vector(const std::array<double, 3>& exact) {
    Vector rounded;
    unrolled<kAxes>([&](int axis) { rounded[axis] = static_cast<Real>(exact[axis]); });
    return rounded;
  }

  SIM_INLINE static Real dot(const Vector& a, const Vector& b) {
    Real sum = a[0] * b[0];
    unrolled<kAxes - 1>([&](int axis) { sum = multiply_add(a[axis + 1], b[axis + 1], sum); });
    return sum;
  }

  /// With the enthalpy in place of the energy, as fluxes carry it.
  SIM_INLINE static Conserved carried(const State& state) {
    Conserved values{state.density};
    unrolled<kAxes>([&](int axis) { values[1 + axis] = state.density * state.velocity[axis]; });
    values[kEnergy] = state.density * state.enthalpy;
    return values;
  }

  SIM_INLINE static Conserved conserved(const State& state) {
    Conserved values = carried(state);
    values[kEnergy] -= state.pressure;
    return values;
  }

  SIM_INLINE static Conserved flux(const State& state, const Vector& area) {
    const Real mass = state.density * dot(state.velocity, area);
    Conserved values{mass};
    unrolled<kAxes>(
        [&](int axis) { values[1 + axis] = multiply_add(mass, state.velocity[axis], state.pressure * area[axis]); });
    values[kEnergy] = mass * state.enthalpy;
    return values;
  }

  /// The fastest wave's speed through a face, times its size.
  SIM_INLINE static Real radius(const State& state, const Vector& area) {
    return multiply_add(state.sound_speed, std::sqrt(dot(area, area)), std::abs(dot(state.velocity, area)));
  }

  [[nodiscard]] SIM_INLINE State state(Real density, const Vector& velocity, Real pressure) const {
    const Real sound_squared = gamma * pressure / density;
    return {density, velocity, pressure, sound_squared / (gamma - 1) + dot(velocity, velocity) / 2,
            std::sqrt(sound_squared)};
  }

  [[nodiscard]] SIM_INLINE State state(const Conserved& values) const {
    const Real volume = 1 / values[0];
    Vector velocity;
    unrolled<kAxes>([&](int axis) { velocity[axis] = values[1 + axis] * volume; });
    const Real pressure = (gamma - 1) * (values[kEnergy] - values[0] * dot(velocity, velocity) / 2);
    return {values[0], velocity, pressure, (values[kEnergy] + pressure) * volume, std::sqrt(gamma * pressure * volume)};
  }
};

}  // namespace sim::euler
