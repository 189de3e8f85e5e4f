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
    Scratch& scratch = *reinterpret_cast<Scratch*>(team.scratch);
    if (tile.x > 0 && tile.y > 0 && tile.x + tile.width < plane_.nx && tile.y + tile.height < plane_.ny) {
      conduct(team, tile, from_.temperature + start_of(tile), plane_.nx);
    } else {
      load<1>(team, tile, from_.temperature, scratch.flux_x.data());
      conduct(team, tile, &scratch.flux_x[kRow + 1], kRow);
    }
    if (!is_near_a_crystal(team, tile)) return;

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

  template <class Body>
  SIM_INLINE static auto by_rows(const Body& body) {
    return [&body](int y) SIM_INLINED { return [&body, y](int x) SIM_INLINED { body(x, y); }; };
  }

  [[nodiscard]] SIM_INLINE std::int64_t start_of(Tile tile) const { return std::int64_t{tile.y} * plane_.nx + tile.x; }

  // From the tile's first cell, in rows of so many values.
  SIM_INLINE void conduct(Team team, Tile tile, const Real* from, std::int64_t stride) const {
    const auto strip = [=, to = to_.temperature + start_of(tile), nx = std::int64_t{plane_.nx},
                        conduction = conduction_, cooling = cooling_](int index) SIM_INLINED {
      return [=, top = index * kStrip](int x) SIM_INLINED {
        std::array<Real, std::size_t{3} * (kStrip + 2)> values;
        unrolled<3 * (kStrip + 2)>(
            [&](int at) SIM_INLINED { values[at] = from[(top + at / 3 - 1) * stride + x + at % 3 - 1]; });
        unrolled<kStrip>([&](int row) SIM_INLINED {
          const auto around = Around<Real>::of(&values[3 * row + 4], 3);
          if (top + row < tile.height)
            to[(top + row) * nx + x] = around.own + (conduction * around.laplacian() - cooling);
        });
      };
    };
    team.for_each_in<Plane::kWidth, Plane::kHeight / kStrip>(tile.width, divide_up(tile.height, kStrip), strip);
  }

  // A neighbour may note itself touched meanwhile. That only adds work whose result is the same.
  [[nodiscard]] SIM_INLINE bool is_near_a_crystal(Team team, Tile tile) const {
    return team.any(25, [&](int index) SIM_INLINED {
      const auto offset = [](int place, int side) SIM_INLINED { return place <= 2 ? place - 2 : side + place - 3; };
      return read_atomically(plane_.untouched_at(tile.x + offset(index % 5, tile.width),
                                                 tile.y + offset(index / 5, tile.height))) == 0;
    });
  }

  template <int kHalo>
  SIM_INLINE void load(Team team, Tile tile, const Real* from, Real* to) const {
    constexpr int kColumns = Plane::kWidth + 2 * kHalo;
    team.for_each_in<Plane::kWidth, Plane::kHeight + 2 * kHalo>(
        tile.width, tile.height + 2 * kHalo, [&](int y) SIM_INLINED {
          return [line = from + plane_.cell(tile.x, tile.y + y - kHalo), row = to + y * kColumns + kHalo](int x)
                     SIM_INLINED { row[x] = line[x]; };
        });
    team.for_each(2 * kHalo * (tile.height + 2 * kHalo), [&](int index) SIM_INLINED {
      const int x = index % (2 * kHalo) + (index % (2 * kHalo) < kHalo ? 0 : tile.width);
      const int y = index / (2 * kHalo);
      to[y * kColumns + x] = from[plane_.cell(tile.x + x - kHalo, tile.y + y - kHalo)];
    });
  }

  // What anisotropy adds to the gradient's flux. Beyond a wall, a grain is its own mirror image.
  SIM_INLINE void find_fluxes(Team team, Tile tile, Scratch& scratch) const {
    const Model<Real> model = model_;
    const int first_x = plane_.periodic[0] ? -1 : 1 - tile.x;
    const int first_y = plane_.periodic[1] ? -1 : 1 - tile.y;
    const int last_x = plane_.periodic[0] ? kRow : plane_.nx - tile.x;
    const int last_y = plane_.periodic[1] ? kRow : plane_.ny - tile.y;
    const auto find = [&](int x, int y) SIM_INLINED {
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
    };
    team.for_each_in<kRow, Plane::kHeight + 2>(tile.width + 2, tile.height + 2, by_rows(find));
  }

  SIM_INLINE void grow(Team team, Tile tile, const Scratch& scratch) const {
    const Step self = *this;
    const auto advance = [&](int x, int y) SIM_INLINED {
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
    };
    team.for_each_in<Plane::kWidth, Plane::kHeight>(tile.width, tile.height, by_rows(advance));
  }

  // Only where it matters, as random numbers cost more than all the rest.
  SIM_INLINE void shake(Team team, Tile tile, const Scratch& scratch) const {
    team.for_each(tile.width * tile.height, [&](int index) SIM_INLINED {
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
    const bool touched = team.any(tile.width * tile.height, [&](int index) SIM_INLINED {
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
