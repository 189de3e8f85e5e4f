#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/device/sums.h"
#include "kernels/solidification/plane.h"

namespace sim::solidification {

/// For reduce(): the first sum is of the density of F.
template <class Real>
struct Energy {
  static constexpr int kBytes = 3 * sizeof(Real);

  Plane plane;
  Model<Real> model;
  State<Real> state;

  SIM_INLINE Sums operator()(std::int64_t cell) const {
    const auto x = static_cast<int>(cell % plane.nx);
    const auto y = static_cast<int>(cell / plane.nx);
    const Around<Real> phase = plane.around(state.phase, x, y);
    const Real squared_gradient = phase.squared_gradient();
    if (squared_gradient == 0 && phase.own == -1) return {model.local_energy(-1, state.temperature[cell], 0), 0};
    const Around<Real> degrees = plane.around(state.orientation, x, y);
    const Pair<Real> gradient{phase.along_x(), phase.along_y()};
    const Real factor = model.anisotropy_at(gradient, degrees.own).factor;
    const Real added = (factor * factor - 1) * (gradient.x * gradient.x + gradient.y * gradient.y);
    return {model.stiffness * (squared_gradient + added) / 2 +
                model.local_energy(phase.own, state.temperature[cell], model.boundary_share(degrees)),
            0};
  }
};

/// For reduce() over samples(): the least is where a ray from a nucleus first leaves its grain, or else the grid.
/// Lengths are in cells.
template <class Real>
struct GrainEnd {
  static constexpr double kStride = 0.5;

  Plane plane;
  State<Real> state;
  Pair<double> from;
  Pair<double> along;
  Real degrees;

  [[nodiscard]] std::int64_t samples() const { return static_cast<std::int64_t>(length() / kStride) + 2; }

  SIM_INLINE Summary operator()(std::int64_t sample) const {
    const double here = static_cast<double>(sample) * kStride;
    const double solid = solid_at(here);
    const double before = sample > 0 ? solid_at(here - kStride) : 0;
    if (solid > 0 || (sample > 0 && before <= 0)) return Summary::of(length(), 0);
    return Summary::of(sample > 0 ? lesser(here + kStride * solid / (before - solid), length()) : 0, 0);
  }

 private:
  // To a wall, or to half way round a periodic axis. A ray that runs along a wall never meets it.
  [[nodiscard]] SIM_INLINE double length() const {
    const auto on_axis = [](double start, double slope, int cells, bool periodic) {
      const double to_wall = slope > 0 ? cells - start : start;
      const double room = periodic ? cells / 2.0 : to_wall;
      return std::abs(slope) > 1e-9 ? room / std::abs(slope) : HUGE_VAL;
    };
    return lesser(on_axis(from.x, along.x, plane.nx, plane.periodic[0]),
                  on_axis(from.y, along.y, plane.ny, plane.periodic[1]));
  }

  // The phase, interpolated. Another grain counts as melt.
  [[nodiscard]] SIM_INLINE double solid_at(double distance) const {
    const Pair<double> point{from.x + distance * along.x - 0.5, from.y + distance * along.y - 0.5};
    const Pair<double> low{std::floor(point.x), std::floor(point.y)};
    const auto at = [&](int dx, int dy) {
      const std::int64_t cell = plane.cell(static_cast<int>(low.x) + dx, static_cast<int>(low.y) + dy);
      return state.orientation[cell] == degrees ? state.phase[cell] : -std::abs(state.phase[cell]);
    };
    const auto on_row = [&](int dy) { return at(0, dy) + (point.x - low.x) * (at(1, dy) - at(0, dy)); };
    return on_row(0) + (point.y - low.y) * (on_row(1) - on_row(0));
  }
};

template <class Real>
struct ShowOrientation {
  static constexpr int kBytes = 3 * sizeof(Real);

  State<Real> state;
  Real* shown;

  SIM_INLINE void operator()(std::int64_t cell) const {
    shown[cell] = state.phase[cell] > 0 ? state.orientation[cell] : Real{kNoOrientation};
  }
};

}  // namespace sim::solidification
