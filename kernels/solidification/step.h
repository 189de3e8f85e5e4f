#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "kernels/device/team.h"
#include "kernels/formula/program.h"
#include "kernels/solidification/plane.h"

namespace sim::solidification {

/// An explicit Euler step of one tile, by a team. Far from any crystal it only conducts heat, and moves 2 values a
/// cell; elsewhere it moves 6.
template <class Real>
class Step {
 public:
  static constexpr TeamShape shape() { return {Plane::kWidth * Plane::kHeight / kStrip, sizeof(Scratch)}; }

  Step(const Problem& problem, Plane plane, double length)
      : plane_(plane),
        model_(problem),
        pace_(static_cast<Real>(length / problem.relaxation)),
        conduction_(static_cast<Real>(length * problem.diffusivity / std::pow(problem.spacing(), 2))),
        cooling_(static_cast<Real>(length * problem.cooling_rate)),
        kick_(static_cast<Real>(problem.noise * std::sqrt(12 * length / problem.relaxation) * problem.width /
                                problem.spacing())),
        random_{problem.seed, formula::stream_of("solidification.noise", 0)} {}

  void aim(std::int64_t step, State<Real> from, State<Real> to) {
    random_.step = static_cast<std::uint32_t>(step);
    from_ = from;
    to_ = to;
  }

  [[nodiscard]] double bytes() const { return 2.0 * sizeof(Real) * plane_.nx * plane_.ny; }

  SIM_TEAM_BODY void operator()(Team team, int index) const {
    Tile tile{index % plane_.tiles_across() * Plane::kWidth, index / plane_.tiles_across() * Plane::kHeight};
    tile.width = lesser_of(Plane::kWidth, plane_.nx - tile.x);
    tile.height = lesser_of(Plane::kHeight, plane_.ny - tile.y);
    tile.inside =
        tile.x >= 2 && tile.y >= 2 && tile.x + tile.width + 2 <= plane_.nx && tile.y + tile.height + 2 <= plane_.ny;
    tile.inside ? conduct<true>(team, tile) : conduct<false>(team, tile);
    if (!is_near_a_crystal(team, tile)) return;

    Scratch& scratch = *reinterpret_cast<Scratch*>(team.scratch);
    load<2>(team, tile, from_.phase, scratch.phase.data());
    load<1>(team, tile, from_.orientation, scratch.degrees.data());
    find_fluxes(team, tile, scratch);
    grow(team, tile, scratch);
    if (kick_ > 0) shake(team, tile, scratch);
    note_if_touched(team, tile);
  }

 private:
  static constexpr int kStrip = 4;  // rows that a thread loads at once, to keep the memory busy
  static constexpr int kWideRow = Plane::kWidth + 4;
  static constexpr int kRow = Plane::kWidth + 2;

  struct Tile {
    int x;
    int y;
    int width = 0;
    int height = 0;
    bool inside = false;  // whether its halo lies within the grid
  };

  // The phase has a halo of two cells, and the others of one.
  struct Scratch {
    using Haloed = std::array<Real, std::size_t{kRow} * (Plane::kHeight + 2)>;

    std::array<Real, std::size_t{kWideRow} * (Plane::kHeight + 4)> phase;
    Haloed degrees;
    Haloed flux_x;
    Haloed flux_y;
    Haloed squared_factor;
  };
  static_assert(sizeof(Scratch) <= kTeamScratchBytes);

  SIM_INLINE static int lesser_of(int a, int b) { return a < b ? a : b; }

  [[nodiscard]] SIM_INLINE std::int64_t start_of(Tile tile) const { return std::int64_t{tile.y} * plane_.nx + tile.x; }

  template <bool kInside>
  SIM_INLINE void conduct(Team team, Tile tile) const {
    const Step self = *this;
    const auto strip = [&self, tile](int column, int index) {
      const int x = tile.x + column;
      const int y = tile.y + index * kStrip;
      const std::int64_t nx = self.plane_.nx;
      const int left = kInside ? x - 1 : self.plane_.column(x - 1);
      const int right = kInside ? x + 1 : self.plane_.column(x + 1);
      std::array<Real, std::size_t{3} * (kStrip + 2)> values;
      unrolled<kStrip + 2>([&](int row) {
        const Real* line = self.from_.temperature + (kInside ? y + row - 1 : self.plane_.row(y + row - 1)) * nx;
        values[3 * row] = line[left];
        values[3 * row + 1] = line[x];
        values[3 * row + 2] = line[right];
      });
      unrolled<kStrip>([&](int row) {
        const auto around = Around<Real>::of(&values[3 * row + 4], 3);
        if (kInside || y + row < self.plane_.ny)
          self.to_.temperature[(y + row) * nx + x] =
              around.own + (self.conduction_ * around.laplacian() - self.cooling_);
      });
    };
    team.for_each_in<Plane::kWidth, Plane::kHeight / kStrip>(tile.width, divide_up(tile.height, kStrip), strip);
  }

  // A neighbour may note itself touched meanwhile. That only adds work whose result is the same.
  [[nodiscard]] SIM_INLINE bool is_near_a_crystal(Team team, Tile tile) const {
    return team.any(25, [&](int index) {
      const auto offset = [](int place, int side) { return place <= 2 ? place - 2 : side + place - 3; };
      return read_atomically(plane_.untouched_at(tile.x + offset(index % 5, tile.width),
                                                 tile.y + offset(index / 5, tile.height))) == 0;
    });
  }

  template <int kHalo>
  SIM_INLINE void load(Team team, Tile tile, const Real* from, Real* to) const {
    constexpr int kColumns = Plane::kWidth + 2 * kHalo;
    const auto fill = [&](const auto& value_at) {
      team.for_each_in<kColumns, Plane::kHeight + 2 * kHalo>(
          tile.width + 2 * kHalo, tile.height + 2 * kHalo,
          [&](int x, int y) { to[y * kColumns + x] = value_at(x - kHalo, y - kHalo); });
    };
    if (tile.inside) {
      fill([start = from + start_of(tile), nx = std::int64_t{plane_.nx}](int x, int y) { return start[y * nx + x]; });
    } else {
      fill([&](int x, int y) { return from[plane_.cell(tile.x + x, tile.y + y)]; });
    }
  }

  // What anisotropy adds to the gradient's flux. Beyond a wall, a grain is its own mirror image.
  SIM_INLINE void find_fluxes(Team team, Tile tile, Scratch& scratch) const {
    const Model<Real> model = model_;
    const int first_x = plane_.periodic[0] ? -1 : 1 - tile.x;
    const int first_y = plane_.periodic[1] ? -1 : 1 - tile.y;
    const int last_x = plane_.periodic[0] ? kRow : plane_.nx - tile.x;
    const int last_y = plane_.periodic[1] ? kRow : plane_.ny - tile.y;
    team.for_each_in<kRow, Plane::kHeight + 2>(tile.width + 2, tile.height + 2, [&](int x, int y) {
      const auto phase = Around<Real>::of(&scratch.phase[(y + 1) * kWideRow + x + 1], kWideRow);
      const Pair<Real> gradient{phase.along_x(), phase.along_y()};
      const Pair<Real> sign{(x < first_x) != (x > last_x) ? Real{-1} : Real{1},
                            (y < first_y) != (y > last_y) ? Real{-1} : Real{1}};
      const int at = y * kRow + x;
      const auto [factor, slope] = model.anisotropy_at({sign.x * gradient.x, sign.y * gradient.y}, scratch.degrees[at]);
      const Pair<Real> flux = gradient * Pair<Real>{factor * factor - 1, sign.x * sign.y * factor * slope};
      scratch.flux_x[at] = flux.x;
      scratch.flux_y[at] = flux.y;
      scratch.squared_factor[at] = factor * factor;
    });
  }

  SIM_INLINE void grow(Team team, Tile tile, const Scratch& scratch) const {
    const Step self = *this;
    team.for_each_in<Plane::kWidth, Plane::kHeight>(tile.width, tile.height, [&](int x, int y) {
      const int at = (y + 1) * kRow + x + 1;
      const std::int64_t cell = self.start_of(tile) + std::int64_t{y} * self.plane_.nx + x;
      const auto phase = Around<Real>::of(&scratch.phase[(y + 2) * kWideRow + x + 2], kWideRow);
      const auto degrees = Around<Real>::of(&scratch.degrees[at], kRow);
      const Real divergence =
          Around<Real>::of(&scratch.flux_x[at], kRow).along_x() + Around<Real>::of(&scratch.flux_y[at], kRow).along_y();
      const Real force =
          self.model_.stiffness * (phase.laplacian() + divergence) +
          self.model_.local_force(phase.own, self.from_.temperature[cell], self.model_.boundary_share(degrees));
      const Real next = phase.own + self.pace_ * force / scratch.squared_factor[at];
      self.to_.phase[cell] = next;
      self.to_.temperature[cell] += (next - phase.own) / 2;
      self.to_.orientation[cell] = inherited(phase, degrees);
    });
  }

  // Only where it matters, as random numbers cost more than all the rest.
  SIM_INLINE void shake(Team team, Tile tile, const Scratch& scratch) const {
    team.for_each(tile.width * tile.height, [&](int index) {
      const int x = index % tile.width;
      const int y = index / tile.width;
      const Real phase = scratch.phase[(y + 2) * kWideRow + x + 2];
      const Real weight = (1 - phase * phase) * (1 - phase * phase);
      if (weight < Real{1e-4}) return;
      const std::int64_t cell = start_of(tile) + std::int64_t{y} * plane_.nx + x;
      const Real before = to_.phase[cell];
      to_.phase[cell] = before + kick_ * weight * static_cast<Real>(random_.uniform(cell) - 0.5);
      to_.temperature[cell] += (to_.phase[cell] - before) / 2;
    });
  }

  SIM_INLINE void note_if_touched(Team team, Tile tile) const {
    int& untouched = plane_.untouched_at(tile.x, tile.y);
    if (read_atomically(untouched) == 0) return;
    const bool touched = team.any(tile.width * tile.height, [&](int index) {
      return to_.phase[start_of(tile) + std::int64_t{index / tile.width} * plane_.nx + index % tile.width] != -1;
    });
    if (touched) lower_atomically(untouched, 0);
  }

  Plane plane_;
  Model<Real> model_;
  Real pace_;
  Real conduction_;
  Real cooling_;
  Real kick_;
  formula::RandomStream random_;
  State<Real> from_{};
  State<Real> to_{};
};

}  // namespace sim::solidification
