#pragma once

#include <cstdint>

#include "kernels/device/atomics.h"
#include "kernels/formula/random.h"
#include "kernels/molecular/views.h"

namespace sim::molecular {

/// The problem's seed has these streams of random numbers.
constexpr std::uint32_t kVelocityStream = 0;
constexpr std::uint32_t kThermostatStream = 1;

/// Langevin's equation for the velocity alone, solved exactly over a step.
template <class Real>
struct Bath {
  Real decay = 1;
  Real noise = 0;
  std::uint64_t seed = 0;
};

/// A step up to its forces: the thermostat, the first kick, and the drift.
template <class Real, bool kInBath>
struct Drift {
  static constexpr int kBytes = 6 * sizeof(Vector<Real>);
  static constexpr int kCost = kInBath ? 64 : 8;

  Atomwise<Real> atoms;
  Bath<Real> bath;
  int step;
  Real length;  ///< of the step
  Real kick;    ///< half of that, over the mass
  Real squared_runaway;
  Real squared_half_skin;
  bool halt_when_stale;
  Alarm* alarm;

  SIM_INLINE void operator()(std::int64_t place) const {
    Vector<Real> velocity = atoms.velocity[place];
    const Vector<Real> force = atoms.force[place];
    const Vector<Real> from = atoms.position[place];
    const Vector<Real> listed = atoms.listed_position[place];
    if (read_atomically(alarm->halt_step) < step) return;
    if constexpr (kInBath) {
      const formula::RandomStream random{bath.seed, kThermostatStream, static_cast<std::uint32_t>(step)};
      velocity = velocity * bath.decay + Vector<Real>::of(random.three_normals<Real>(atoms.row_at[place])) * bath.noise;
    }
    velocity = velocity + force * kick;
    const Vector<Real> move = velocity * length;
    if (!(move.squared() < squared_runaway)) {
      lower_atomically(alarm->runaway_row, atoms.row_at[place]);
      lower_atomically(alarm->halt_step, step);
      return;
    }
    atoms.velocity[place] = velocity;
    const Vector<Real> to = atoms.position[place] = from + move;
    if ((to - listed).squared() <= squared_half_skin || read_atomically(alarm->stale_step) <= step) return;
    lower_atomically(alarm->stale_step, step);
    if (halt_when_stale) lower_atomically(alarm->halt_step, step);
  }
};

}  // namespace sim::molecular
