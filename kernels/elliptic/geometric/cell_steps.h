#pragma once

// The steps of a cycle, a cell at a time, for where fusing them would not pay.

#include <algorithm>

#include "kernels/device/team.h"
#include "kernels/elliptic/geometric/level.h"

namespace sim::elliptic::geometric {

template <int kAxes>
SIM_INLINE float residual_in(const Level& level, const float* f, const float* u, int x, int row, int plane) {
  const Link* along_x = level.links[0] + x;
  const Link* along_rows = level.links[1] + row;
  const Link* along_planes = level.links[2] + plane;
  const auto at = [&](int i, int j, int k) { return (i | j | k) < 0 ? 0 : u[index_in(level.cells, i, j, k)]; };
  return residual<kAxes>(*along_x, *along_rows, *along_planes, level.absorption,
                         f[index_in(level.cells, x, row, plane)],
                         {at(x, row, plane), at(along_x[-1].cell, row, plane), at(along_x[1].cell, row, plane),
                          at(x, along_rows[-1].cell, plane), at(x, along_rows[1].cell, plane),
                          at(x, row, along_planes[-1].cell), at(x, row, along_planes[1].cell)});
}

template <int kAxes>
SIM_INLINE float interpolate_to(const Level& fine, const float* coarse, int x, int row, int plane) {
  const Link& along_x = fine.links[0][x];
  const Link& along_rows = fine.links[1][row];
  const Link& along_planes = fine.links[2][plane];
  return interpolate<kAxes>(along_x, along_rows, along_planes,
                            gather_taps<kAxes>(along_x, along_rows, along_planes, fine.coarse_cells(), coarse));
}

/// Over the coarse cells.
struct Restrict {
  Level level;
  const float* fine;
  float* coarse;

  SIM_INLINE void operator()(int x, int row, int plane) const {
    const auto& [cells, links, shift, absorption, over_relaxation, couplings] = level;
    float mean = 0;
    for (int k = plane << shift[2]; k < std::min((plane + 1) << shift[2], cells[2]); ++k) {
      for (int j = row << shift[1]; j < std::min((row + 1) << shift[1], cells[1]); ++j) {
        for (int i = x << shift[0]; i < std::min((x + 1) << shift[0], cells[0]); ++i)
          mean += links[0][i].share * links[1][j].share * links[2][k].share * fine[index_in(cells, i, j, k)];
      }
    }
    coarse[index_in(level.coarse_cells(), x, row, plane)] = mean;
  }
};

/// Over the fine cells.
template <int kAxes>
struct Interpolate {
  static constexpr int kBytes = sizeof(float);

  Level level;
  const float* coarse;
  float* fine;

  SIM_INLINE void operator()(int x, int row, int plane) const {
    fine[index_in(level.cells, x, row, plane)] = interpolate_to<kAxes>(level, coarse, x, row, plane);
  }
};

/// These two do the same on a regular level, and faster. Both go over the coarse cells.
template <int kAxes>
struct RestrictPairs {
  static constexpr int kBytes = ((1 << kAxes) + 1) * sizeof(float);

  Level level;
  const float* fine;
  float* coarse;

  SIM_INLINE void operator()(int x, int row, int plane) const {
    float sum = 0;
    for (int line = 0; line < 2 * (kAxes - 1); ++line) {
      const float* pair = fine + index_in(level.cells, 2 * x, 2 * row + line / 2, 2 * plane + line % 2);
      sum += pair[0] + pair[1];
    }
    coarse[index_in(level.coarse_cells(), x, row, plane)] = sum / (1 << kAxes);
  }
};

template <int kAxes>
struct InterpolatePairs {
  static constexpr int kBytes = RestrictPairs<kAxes>::kBytes;

  struct alignas(2 * sizeof(float)) Pair {
    float even, odd;
  };

  Level level;
  const float* coarse;
  float* fine;

  SIM_INLINE void operator()(int x, int row, int plane) const {
    std::array<Pair, std::size_t{2} * (kAxes - 1)> pairs;
    for (int line = 0; line < std::ssize(pairs); ++line) {
      const auto at = [&](int i) {
        return interpolate_to<kAxes>(level, coarse, i, 2 * row + line / 2, 2 * plane + line % 2);
      };
      pairs[line] = {at(2 * x), at(2 * x + 1)};
    }
    for (int line = 0; line < std::ssize(pairs); ++line)
      *reinterpret_cast<Pair*>(fine + index_in(level.cells, 2 * x, 2 * row + line / 2, 2 * plane + line % 2)) =
          pairs[line];
  }
};

/// For one team: a V-cycle from zero, over levels that go from at most kSmallCells down to one cell.
template <int kAxes>
struct SmallCycle {
  /// A level has at most two thirds of the cells of the last, so all together have under three times the first's.
  static constexpr int kAllCells = 3 * kSmallCells;
  static constexpr TeamShape kShape{kSmallCells, (2 * kAllCells + kSmallCells) * sizeof(float)};

  const Level* levels;
  int count;
  const float* first_f;
  float* first_u;

  SIM_INLINE void operator()(const Team& team, int /*index*/) const {
    auto* spare = reinterpret_cast<float*>(team.scratch);
    float* f = spare + kSmallCells;
    float* u = f + kAllCells;
    team.for_each(size(0), [&](int cell) {
      f[cell] = first_f[cell];
      u[cell] = 0;
    });
    for (int index = 0; index + 1 < count; ++index) {
      go_down(team, levels[index], f, u, spare);
      f += size(index);
      u += size(index);
    }
    team.for_each(1, [&](int) { u[0] = change(levels[count - 1], f, u, 0, 0, 0); });
    for (int index = count - 2; index >= 0; --index) {
      f -= size(index);
      u -= size(index);
      go_up(team, levels[index], f, u, spare);
    }
    team.for_each(size(0), [&](int cell) { first_u[cell] = u[cell]; });
  }

  [[nodiscard]] SIM_INLINE int size(int index) const { return static_cast<int>(count_of(levels[index].cells)); }

  template <class Body>
  SIM_INLINE static void for_cells(const Team& team, const Extent& cells, const Body& body) {
    team.for_each(static_cast<int>(count_of(cells)), [&](int cell) {
      const int row = cell / cells[0];
      body(cell, cell % cells[0], kAxes == 3 ? row % cells[1] : 0, kAxes == 3 ? row / cells[1] : row);
    });
  }

  // The one cell of a singular problem has no diagonal.
  SIM_INLINE static float change(const Level& level, const float* f, const float* u, int x, int row, int plane) {
    const float sum = diagonal<kAxes>(level.links[0][x], level.links[1][row], level.links[2][plane], level.absorption);
    return sum > 0 ? residual_in<kAxes>(level, f, u, x, row, plane) / sum : 0;
  }

  // To and fro between two arrays, as the ends of an odd periodic axis have the same colour.
  SIM_INLINE static void smooth(const Team& team, const Level& level, const float* f, float* u, float* spare) {
    for (int sweep = 0; sweep < kHalfSweeps; ++sweep) {
      const float* from = sweep % 2 == 0 ? u : spare;
      float* to = sweep % 2 == 0 ? spare : u;
      for_cells(team, level.cells, [&](int cell, int x, int row, int plane) {
        const bool rests = (x + row + plane + sweep) % 2 != 0;
        to[cell] = from[cell] + (rests ? 0 : level.over_relaxation * change(level, f, from, x, row, plane));
      });
    }
  }

  // These take a copy of the level, which a GPU would otherwise fetch again after every barrier.
  SIM_INLINE static void go_down(const Team& team, const Level level, float* f, float* u, float* spare) {
    smooth(team, level, f, u, spare);
    for_cells(team, level.cells, [&](int cell, int x, int row, int plane) {
      spare[cell] = residual_in<kAxes>(level, f, u, x, row, plane);
    });
    const std::int64_t next = count_of(level.cells);
    for_cells(team, level.coarse_cells(), [&](int cell, int x, int row, int plane) {
      Restrict{level, spare, f + next}(x, row, plane);
      u[next + cell] = 0;
    });
  }

  SIM_INLINE static void go_up(const Team& team, const Level level, const float* f, float* u, float* spare) {
    for_cells(team, level.cells, [&](int cell, int x, int row, int plane) {
      u[cell] += interpolate_to<kAxes>(level, u + count_of(level.cells), x, row, plane);
    });
    smooth(team, level, f, u, spare);
  }
};

}  // namespace sim::elliptic::geometric
