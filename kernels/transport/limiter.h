#pragma once

#include <cmath>

#include "kernels/core/portable.h"
#include "kernels/transport/domain.h"

namespace sim::transport {

/// What a face needs to know of a cell.
struct Slopes {
  double value;
  Point gradient;
  double room_above;  ///< nearly the greatest rise to a neighbour, and never more
  double room_below;
  double dominance;  ///< as in Forcing

  [[nodiscard]] SIM_INLINE double along(const Point& line) const {
    return gradient[0] * line[0] + gradient[1] * line[1] + gradient[2] * line[2];
  }
};

/// The change, where there is room for twice as much, and smoothly less elsewhere: at most 3/4 of the room. With all of
/// it, a face could take its value from downwind alone, and a steady solve would crawl.
SIM_INLINE double within_room(double change, double room) {
  if (room >= 2 * std::abs(change)) return change;
  const double share = room / std::abs(change);
  return change * share * (0.75 - share * share / 16);
}

/// Keeps a flow from making new extremes: a cell with no room above can only lose, and no face has a value beyond its
/// neighbourhood's.
struct Limiter {
  bool flows;
  bool second_order;

  /// Diffusion takes back what a face adds beyond the room, up to this factor. So on a fine mesh, the limiter acts only
  /// at extremes.
  [[nodiscard]] SIM_INLINE static double leeway(double conductance, double flow) {
    constexpr double kMost = 8;
    return conductance < (kMost - 1) * std::abs(flow) ? 1 + conductance / std::abs(flow) : kMost;
  }

  [[nodiscard]] SIM_INLINE double on_face(const Slopes& upwind, const Point& reach, double leeway) const {
    if (!second_order) return upwind.value;
    const double change = upwind.along(reach);
    const double ahead = change > 0 ? upwind.room_above : upwind.room_below;
    const double behind = change > 0 ? upwind.room_below : upwind.room_above;
    return upwind.value + within_room(change, leeway * lesser(ahead, 2 * behind));
  }

  /// On the boundary, where no other cell needs a bound.
  [[nodiscard]] SIM_INLINE double on_side(const Slopes& cell, const Point& reach, double outflow) const {
    if (!second_order) return cell.value;
    const double change = cell.along(reach);
    return cell.value + within_room(change, 4 * ((change > 0) == (outflow > 0) ? cell.room_below : cell.room_above));
  }

  /// Of a rise that takes from the first cell if it is positive. Where diffusion matters it is left whole: on a skewed
  /// mesh it is as large as the rest of the flux, and a limit would spoil the order and the convergence.
  [[nodiscard]] SIM_INLINE static double correction(double rise, const Slopes& first, const Slopes& second) {
    const double dominance = greater(first.dominance, second.dominance);
    if (dominance == 0) return rise;
    const double room =
        rise > 0 ? lesser(first.room_below, second.room_above) : lesser(first.room_above, second.room_below);
    return (1 - dominance) * rise + dominance * within_room(rise, 2 * room);
  }
};

}  // namespace sim::transport
