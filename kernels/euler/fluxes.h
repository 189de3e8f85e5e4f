#pragma once

// Each flux goes through `area`, which points from the first state to the second.

#include "kernels/euler/gas.h"

namespace sim::euler {

/// Value by value, so its parts do not quite follow from each other.
template <class G>
SIM_INLINE typename G::State mean_of(const typename G::State& a, const typename G::State& b) {
  typename G::State mean{(a.density + b.density) / 2,
                         {},
                         (a.pressure + b.pressure) / 2,
                         (a.enthalpy + b.enthalpy) / 2,
                         (a.sound_speed + b.sound_speed) / 2};
  unrolled<G::kAxes>([&](int axis) { mean.velocity[axis] = (a.velocity[axis] + b.velocity[axis]) / 2; });
  return mean;
}

/// |speed|, but rounded off where the wave spreads through zero, which would otherwise stand as an expansion shock
/// (Harten and Hyman).
template <class Real>
SIM_INLINE Real with_entropy_fix(Real speed, Real spread) {
  return std::abs(speed) < spread ? (speed * speed + spread * spread) / (2 * spread) : std::abs(speed);
}

/// Roe, J. Comput. Phys. 43 (1981): the mean of the two fluxes, less each wave's jump times its |speed| / 2.
template <class G>
SIM_INLINE typename G::Conserved roe_flux(const G& gas, const typename G::State& a, const typename G::State& b,
                                          const typename G::Vector& area) {
  using Real = typename G::Real;
  const Real size = std::sqrt(G::dot(area, area));
  const Real per_size = size > 0 ? 1 / size : 0;
  const Real density = std::sqrt(a.density * b.density);
  const Real per_weight = 1 / (a.density + b.density + 2 * density);
  const Real of_a = (a.density + density) * per_weight;
  const Real of_b = (b.density + density) * per_weight;
  typename G::Vector normal;
  typename G::Vector velocity;
  typename G::Vector jump;
  unrolled<G::kAxes>([&](int axis) {
    normal[axis] = area[axis] * per_size;
    velocity[axis] = of_a * a.velocity[axis] + of_b * b.velocity[axis];
    jump[axis] = b.velocity[axis] - a.velocity[axis];
  });
  const Real enthalpy = of_a * a.enthalpy + of_b * b.enthalpy;
  const Real kinetic = G::dot(velocity, velocity) / 2;
  const Real sound_squared = (gas.gamma - 1) * (enthalpy - kinetic);
  const Real sound = std::sqrt(sound_squared);
  const Real across = G::dot(velocity, normal);
  const Real jump_across = G::dot(jump, normal);
  const Real jump_of_sound = b.sound_speed - a.sound_speed;

  const Real per_sound_squared = 1 / sound_squared;
  const Real by_pressure = (b.pressure - a.pressure) * per_sound_squared;
  const Real by_velocity = density * sound * jump_across * per_sound_squared;
  const Real backward = with_entropy_fix(across - sound, jump_across - jump_of_sound) * (by_pressure - by_velocity) / 2;
  const Real forward = with_entropy_fix(across + sound, jump_across + jump_of_sound) * (by_pressure + by_velocity) / 2;
  const Real entropy = std::abs(across) * (b.density - a.density - by_pressure);
  const Real shear = std::abs(across) * density;
  const Real along_normal = (forward - backward) * sound - shear * jump_across;

  typename G::Conserved waves{backward + forward + entropy};
  unrolled<G::kAxes>([&](int axis) {
    waves[1 + axis] = waves[0] * velocity[axis] + along_normal * normal[axis] + shear * jump[axis];
  });
  waves[G::kEnergy] =
      (backward + forward) * enthalpy + entropy * kinetic + along_normal * across + shear * G::dot(velocity, jump);
  const typename G::Conserved from_a = G::flux(a, area);
  const typename G::Conserved from_b = G::flux(b, area);
  unrolled<G::kEquations>([&](int index) { waves[index] = (from_a[index] + from_b[index] - size * waves[index]) / 2; });
  return waves;
}

}  // namespace sim::euler
