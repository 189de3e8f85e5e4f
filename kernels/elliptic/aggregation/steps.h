#pragma once

// What a cycle does on the levels of a hierarchy, as bodies for for_each. A cycle is a flat list of such steps, so that
// one team can run all that are small.

#include <cstdint>

#include "kernels/device/team.h"
#include "kernels/elliptic/operators.h"

namespace sim::elliptic::aggregation {

/// A CoarseLevel in a back end's memory, with its unknowns.
struct Nodes {
  const int* parents;  ///< of the finer level's nodes
  const int* first_child;
  const int* children;
  const std::int64_t* first_edge;
  const int* neighbours;
  const double* couplings;
  const double* ground;
  const int* by_colour;
  double* f;
  double* u;

  /// Returns f - A u, and adds up the diagonal.
  SIM_INLINE double residual(int node, double& diagonal) const {
    const double own = u[node];
    diagonal = ground[node];
    double sum = f[node] - diagonal * own;
    for (std::int64_t edge = first_edge[node]; edge < first_edge[node + 1]; ++edge) {
      sum += couplings[edge] * (u[neighbours[edge]] - own);
      diagonal += couplings[edge];
    }
    return sum;
  }

  SIM_INLINE void relax(int node) const {
    double diagonal = 0;
    const double sum = residual(node, diagonal);
    if (diagonal > 0) u[node] += sum / diagonal;
  }

  /// Starts a node from zero, with the sum of its children's residuals.
  template <class Residual>
  SIM_INLINE void collect(int node, const Residual& residual_of) const {
    double sum = 0;
    for (int child = first_child[node]; child < first_child[node + 1]; ++child) sum += residual_of(children[child]);
    f[node] = sum;
    u[node] = 0;
  }

  [[nodiscard]] SIM_INLINE double correction_for(std::int64_t child) const {
    return parents[child] < 0 ? 0 : u[parents[child]];
  }
};

struct Step {
  enum class Kind : std::uint8_t {
    kRelax,     ///< over one colour of the level
    kRestrict,  ///< over the next level
    kCorrect,   ///< over the level, from the next
    kSolve,     ///< over the last level
    kClear,     ///< over nodes or ghosts of the level, from `first`
    // These pass between ranks, and are not for a Hierarchy to run.
    kShare,    ///< u, to the level's ghosts
    kGather,   ///< f, to rank 0's next level
    kScatter,  ///< u, from there
  };

  Kind kind;
  int level;
  int count;
  int first = 0;      ///< kRelax: in by_colour
  double weight = 1;  ///< kCorrect

  [[nodiscard]] bool is_exchange() const { return kind >= Kind::kShare; }
};

struct Hierarchy {
  const Nodes* levels;
  const double* inverse;

  SIM_INLINE void run(const Step& step, int index) const {
    const Nodes& level = levels[step.level];
    double scratch = 0;
    switch (step.kind) {
      case Step::Kind::kRelax: level.relax(level.by_colour[step.first + index]); break;
      case Step::Kind::kRestrict:
        levels[step.level + 1].collect(index, [&](int child) { return level.residual(child, scratch); });
        break;
      case Step::Kind::kCorrect: level.u[index] += step.weight * levels[step.level + 1].correction_for(index); break;
      case Step::Kind::kSolve:
        for (int node = 0; node < step.count; ++node) scratch += inverse[node * step.count + index] * level.f[node];
        level.u[index] = scratch;
        break;
      default: level.u[step.first + index] = 0;
    }
  }
};

struct OneStep {
  Hierarchy hierarchy;
  Step step;

  SIM_INLINE void operator()(std::int64_t index) const { hierarchy.run(step, static_cast<int>(index)); }
};

/// For one team.
struct ManySteps {
  Hierarchy hierarchy;
  const Step* steps;
  int count;

  SIM_INLINE void operator()(const Team& team, int /*index*/) const {
    for (int next = 0; next < count; ++next) {
      const Step step = steps[next];
      team.for_each(step.count, [&](int index) { hierarchy.run(step, index); });
    }
  }
};

/// Red and black, or three colours if the grid has an odd periodic axis, whose ends would otherwise match.
struct GridColours {
  Window window;  ///< which starts at even indices, and has the whole of a ring along x
  std::array<bool, 3> odd_ring;
  int count;

  static GridColours of(const Subdomain& domain) {
    const Grid& grid = domain.whole();
    GridColours colours{domain.window(), {}, 2};
    for (int axis = 0; axis < 3; ++axis) {
      colours.odd_ring[axis] = grid.periodic[axis] && grid.cells[axis] % 2 != 0 && grid.cells[axis] > 1;
      if (colours.odd_ring[axis]) colours.count = 3;
    }
    return colours;
  }

  [[nodiscard]] SIM_INLINE int along(int axis, int index) const {
    return odd_ring[axis] && index == window.period[axis] - 1 ? 2 : index % 2;
  }

  /// Which of the cells 2 pair and 2 pair + 1 of a row has the colour, or -1.
  [[nodiscard]] SIM_INLINE int find(int colour, int pair, int y, int z) const {
    const int wanted = count == 2 ? (colour + y + z) % 2
                                  : (colour + 6 - along(1, window.in_grid(1, y)) - along(2, window.in_grid(2, z))) % 3;
    const int x = 2 * pair + wanted % 2;
    return x < window.held.sides[0] && along(0, x) == wanted ? x : -1;
  }
};

/// Over the pairs of cells of the grid.
template <class Operator>
struct RelaxGrid {
  static constexpr int kBytes = 2 * Operator::kBytes + 4 * sizeof(double);

  Operator a;
  GridColours colours;
  int colour;
  const double* f;
  double* u;

  SIM_INLINE void operator()(int pair, int y, int z) const {
    const int x = colours.find(colour, pair, y, z);
    if (x >= 0) u[index_in(a.cells, x, y, z)] += relaxation(a.row(y, z), f, u, x, a.cells[0]);
  }
};

/// The first RelaxGrid, from a `u` of zero that nobody need write.
template <class Operator>
struct RelaxFromZero {
  static constexpr int kBytes = 2 * Operator::kBytes + 3 * sizeof(double);

  Operator a;
  GridColours colours;
  const double* f;
  double* u;

  SIM_INLINE void operator()(int pair, int y, int z) const {
    const int active = colours.find(0, pair, y, z);
    const auto row = a.row(y, z);
    for (int x = 2 * pair; x < 2 * pair + 2 && x < a.cells[0]; ++x) {
      const double diagonal = x == active ? row.stencil(x, wrapped_after(x, a.cells[0])).diagonal() : 0;
      u[row.starts.own + x] = diagonal > 0 ? f[row.starts.own + x] / diagonal : 0;
    }
  }
};

/// Over the nodes of the first coarse level.
template <class Operator>
struct RestrictGrid {
  Operator a;
  const double* f;
  const double* u;
  Nodes coarse;

  [[nodiscard]] std::int64_t bytes() const {
    return count_of(a.cells) * (Operator::kBytes + 2 * sizeof(double) + sizeof(int));
  }

  SIM_INLINE void operator()(std::int64_t node) const {
    coarse.collect(static_cast<int>(node), [&](int cell) {
      const int x = cell % a.cells[0];
      const int row = cell / a.cells[0];
      return f[cell] - multiply(a.row(row % a.cells[1], row / a.cells[1]), u, x, wrapped_before(x, a.cells[0]),
                                wrapped_after(x, a.cells[0]));
    });
  }
};

/// Over the cells.
struct CorrectGrid {
  static constexpr int kBytes = 2 * sizeof(double) + sizeof(int);

  double weight;
  Nodes coarse;
  double* u;

  SIM_INLINE void operator()(std::int64_t cell) const { u[cell] += weight * coarse.correction_for(cell); }
};

}  // namespace sim::elliptic::aggregation
