#pragma once

#include <Random123/philox.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/core/portable.h"

namespace sim::formula {

/// Counter-based random numbers: each is a pure function of seed, stream, step and cell, on every device.
/// Stored references depend on these bits.
struct RandomStream {
  std::uint64_t seed = 0;
  std::uint32_t stream = 0;
  std::uint32_t step = 0;

  /// In (0, 1).
  [[nodiscard]] SIM_HOST_DEVICE double uniform(std::int64_t cell) const {
    const auto bits = draw(cell);
    return unit(bits[0], bits[1]);
  }

  /// Mean 0 and variance 1, by the Box-Muller transform.
  [[nodiscard]] SIM_HOST_DEVICE double normal(std::int64_t cell) const {
    const auto bits = draw(cell);
    return sqrt(-2 * log(unit(bits[0], bits[1]))) * cos(2 * std::numbers::pi * unit(bits[2], bits[3]));
  }

  /// Three such numbers for the price of one, from 32 bits each.
  template <class Real>
  [[nodiscard]] SIM_HOST_DEVICE std::array<Real, 3> three_normals(std::int64_t cell) const {
    const auto bits = draw(cell);
    const auto share = [&](int word) { return static_cast<Real>((bits[word] + 0.5) * 0x1p-32); };
    const Real radius = std::sqrt(-2 * std::log(share(0)));
    const Real angle = 2 * std::numbers::pi_v<Real> * share(1);
    return {radius * std::cos(angle), radius * std::sin(angle),
            std::sqrt(-2 * std::log(share(2))) * std::cos(2 * std::numbers::pi_v<Real> * share(3))};
  }

 private:
  [[nodiscard]] SIM_HOST_DEVICE philox4x32_ctr_t draw(std::int64_t cell) const {
    const philox4x32_ctr_t counter = {
        {static_cast<std::uint32_t>(cell), static_cast<std::uint32_t>(cell >> 32), step, stream}};
    const philox4x32_key_t key = {{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)}};
    return philox4x32_R(10, counter, key);
  }

  SIM_HOST_DEVICE static double unit(std::uint32_t high, std::uint32_t low) {
    return (static_cast<double>(std::uint64_t{high} << 20 | low >> 12) + 0.5) * 0x1p-52;
  }
};

}  // namespace sim::formula
