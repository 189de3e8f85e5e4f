#pragma once

#include <array>
#include <cstdint>

#include "kernels/molecular/views.h"

namespace sim::molecular {

/// Sums over all atoms. Each pair is counted from both ends, in units of ε.
struct Totals {
  double pair_energy = 0;
  double virial = 0;
  double squared_speed = 0;
  Triple velocity{};

  SIM_HOST_DEVICE void merge(const Totals& other) {
    pair_energy += other.pair_energy;
    virial += other.virial;
    squared_speed += other.squared_speed;
    for (int axis = 0; axis < 3; ++axis) velocity[axis] += other.velocity[axis];
  }
};

/// By the input's rows, so that the bits do not depend on the parts.
template <class Real>
struct AddUp {
  static constexpr int kBytes = 5 * sizeof(Real);

  const std::array<Real, 2>* energies;
  Table<Real> velocity;

  SIM_INLINE Totals operator()(std::int64_t row) const {
    const Vector<Real> given = velocity.at(row);
    const Vector<double> own{given.x, given.y, given.z};
    return {energies[row][0], energies[row][1], own.squared(), {own.x, own.y, own.z}};
  }
};

}  // namespace sim::molecular
