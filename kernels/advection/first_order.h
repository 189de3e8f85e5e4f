#pragma once

// The cheap methods that a contest's check must be able to tell from the right one.

#include <cstdint>
#include <memory>

#include "kernels/advection/problem.h"

namespace sim::advection {

enum class FirstOrder : std::uint8_t {
  kUpwind,    ///< one-sided differences
  kBilinear,  ///< semi-Lagrangian, from the four cells around the point that the flow comes from
};

/// In float32, between walls. Not part of the host-only library.
std::unique_ptr<Solver> make_first_order_solver(const Problem& problem, FirstOrder scheme, DeviceKind device,
                                                const ArrayOpener& open_array);

}  // namespace sim::advection
