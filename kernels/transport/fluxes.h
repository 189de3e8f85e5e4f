#pragma once

// The two loops over faces that give the residual of the full, second-order equations: gradients, and then fluxes.

#include <array>
#include <cmath>
#include <cstdint>

#include "kernels/device/sums.h"
#include "kernels/edges/physics.h"
#include "kernels/transport/limiter.h"

namespace sim::transport {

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
    const Slopes roomy{0, {}, HUGE_VAL, HUGE_VAL, 0};
    const double skewed = Limiter::correction(cell.along(side.skew), cell, roomy);
    const double diffused =
        side.fixed ? side.conductance * (given[index] - cell.value - skewed) : side.area * given[index];
    return {diffused, -flows[index] * carried};
  }
};

struct GradientLoop {
  static constexpr const char* kName = "transport gradients";
  static constexpr int kFinishBytes = sizeof(Slopes) + sizeof(double) + sizeof(int);
  static constexpr int kGatheredEdgeBytes = sizeof(int) + sizeof(Point);

  using Node = double;
  using Edge = int;
  /// The gradient, and two powers each of the rises and the falls: sums are all that the engine takes.
  using Sums = std::array<double, 7>;

  FaceViews faces;
  SideViews sides;
  const double* values;
  const double* dominances;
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
    slopes[place] = {value, {sums[0], sums[1], sums[2]}, room(3), room(5), dominances[place]};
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
    const double skewed = Limiter::correction((from.along(face.skew) + to.along(face.skew)) / 2, from, to);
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
