#pragma once

// The two loops over faces that give the residual of the full, second-order equations: gradients, and then fluxes.

#include <array>
#include <cmath>
#include <cstdint>

#include "kernels/device/sums.h"
#include "kernels/edges/physics.h"
#include "kernels/transport/domain.h"

namespace sim::transport {

/// What a face needs to know of a cell.
struct Slopes {
  double value;
  Point gradient;
  double room_above;  ///< nearly the greatest rise to a neighbour, and never more
  double room_below;

  [[nodiscard]] SIM_INLINE double along(const Point& line) const {
    return gradient[0] * line[0] + gradient[1] * line[1] + gradient[2] * line[2];
  }
};

/// The change, where there is room for twice as much, and smoothly less than the room elsewhere. With a sharper bend,
/// a steady solve would take several times as long.
SIM_INLINE double within_room(double change, double room) {
  const double size = std::abs(change);
  return room >= 2 * size ? change : std::copysign(room * (1 - room / (4 * size)), change);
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

  /// Of a rise that takes from the first cell if it is positive.
  [[nodiscard]] SIM_INLINE double correction(double rise, const Slopes& first, const Slopes& second,
                                             double leeway) const {
    if (!flows) return rise;
    const double room =
        rise > 0 ? lesser(first.room_below, second.room_above) : lesser(first.room_above, second.room_below);
    return within_room(rise, 2 * leeway * room);
  }
};

/// A slot's face is in the user's numbering, so that both visits do the same arithmetic, and what leaves one cell
/// enters the other to the bit.
struct FaceViews {
  const int* visit_at;
  const InnerFace* faces;
  const Weights* weights;
  const double* flows;  ///< of the inner faces, and then of the sides
};

struct SideViews {
  const int* starts;  ///< by place, into `listed`
  const int* listed;
  const Side* sides;
  const double* flows;
  const double* given;

  template <class Visit>
  SIM_INLINE void for_each_of(int place, const Visit& visit) const {
    for (int index = starts[place]; index < starts[place + 1]; ++index) visit(listed[index]);
  }

  [[nodiscard]] SIM_INLINE double rise(int side, double value) const {
    return sides[side].fixed ? given[side] - value : given[side] * sides[side].resistance;
  }

  /// What diffuses in, and what the flow carries in.
  [[nodiscard]] SIM_INLINE Sums inflow(int index, const Slopes& cell, Limiter limiter) const {
    const Side& side = sides[index];
    const double carried =
        side.fixed && flows[index] < 0 ? given[index] : limiter.on_side(cell, side.reach, flows[index]);
    const Slopes roomy{0, {}, HUGE_VAL, HUGE_VAL};
    const double skewed =
        limiter.correction(cell.along(side.skew), cell, roomy, Limiter::leeway(side.conductance, flows[index]));
    const double diffused =
        side.fixed ? side.conductance * (given[index] - cell.value - skewed) : side.area * given[index];
    return {diffused, -flows[index] * carried};
  }
};

struct GradientLoop {
  static constexpr const char* kName = "transport gradients";
  static constexpr int kFinishBytes = sizeof(Slopes) + sizeof(int);
  static constexpr int kGatheredEdgeBytes = sizeof(int) + sizeof(Point);

  using Node = double;
  using Edge = int;
  /// The gradient, and two powers each of the rises and the falls: sums are all that the engine takes.
  using Sums = std::array<double, 7>;

  FaceViews faces;
  SideViews sides;
  const double* values;
  double unit;  ///< about the size of the values, so that those powers stay in range
  Slopes* slopes;

  [[nodiscard]] SIM_INLINE Node node(int place) const { return values[place]; }
  [[nodiscard]] SIM_INLINE Edge edge(int slot) const { return faces.visit_at[slot]; }

  [[nodiscard]] SIM_INLINE edges::Shares<Sums> shares(Node first, Node second, Edge visit) const {
    const Weights& weights = faces.weights[visit / 2];
    return {share_of(second - first, weights[visit % 2]), share_of(first - second, weights[1 - visit % 2])};
  }

  SIM_INLINE void finish(int place, Sums sums) const {
    const double value = values[place];
    sides.for_each_of(
        place, [&](int side) { edges::add_to(sums, share_of(sides.rise(side, value), sides.sides[side].weight)); });
    const auto room = [&](int at) { return sums[at] > 0 ? sums[at + 1] / sums[at] * unit : 0; };
    slopes[place] = {value, {sums[0], sums[1], sums[2]}, room(3), room(5)};
  }

 private:
  [[nodiscard]] SIM_INLINE Sums share_of(double rise, const Point& weight) const {
    const double up = greater(rise * (1 / unit), 0.0);
    const double down = greater(-rise * (1 / unit), 0.0);
    return {rise * weight[0], rise * weight[1], rise * weight[2],  up * up,
            up * up * up,     down * down,      down * down * down};
  }
};

/// What each cell gains in a unit of time, which is 0 for the answer.
struct ResidualLoop {
  static constexpr const char* kName = "transport fluxes";
  static constexpr int kFinishBytes = 3 * sizeof(double) + sizeof(int);
  static constexpr int kGatheredEdgeBytes = sizeof(int) + (sizeof(InnerFace) + sizeof(double)) / 2;

  using Node = Slopes;
  using Edge = int;
  using Sums = std::array<double, 1>;

  FaceViews faces;
  SideViews sides;
  Limiter limiter;
  const Slopes* slopes;
  const double* gains;   ///< from sources and earlier steps
  const double* losses;  ///< for a unit of phi, to absorption and this step
  double* residuals;

  [[nodiscard]] SIM_INLINE Node node(int place) const { return slopes[place]; }
  [[nodiscard]] SIM_INLINE Edge edge(int slot) const { return faces.visit_at[slot]; }

  [[nodiscard]] SIM_INLINE edges::Shares<Sums> shares(const Node& first, const Node& second, Edge visit) const {
    const bool reversed = visit % 2 == 1;
    const Node from = reversed ? second : first;
    const Node to = reversed ? first : second;
    const InnerFace& face = faces.faces[visit / 2];
    const double flow = limiter.flows ? faces.flows[visit / 2] : 0;
    const double leeway = Limiter::leeway(face.conductance, flow);
    const double skewed = limiter.correction((from.along(face.skew) + to.along(face.skew)) / 2, from, to, leeway);
    double gain = face.conductance * (to.value - from.value - skewed);
    if (flow != 0) gain -= flow * limiter.on_face(flow > 0 ? from : to, face.reaches[flow > 0 ? 0 : 1], leeway);
    return {{reversed ? -gain : gain}, {reversed ? gain : -gain}};
  }

  SIM_INLINE void finish(int place, Sums sums) const {
    sides.for_each_of(place, [&](int side) {
      const auto [diffused, carried] = sides.inflow(side, slopes[place], limiter);
      sums[0] += diffused + carried;
    });
    residuals[place] = sums[0] + (gains[place] - losses[place] * slopes[place].value);
  }
};

constexpr edges::Footprint kFootprint = edges::kFootprintOf<GradientLoop, ResidualLoop>;

}  // namespace sim::transport
