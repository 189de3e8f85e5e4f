#pragma once

// The two-level method of Tegze and Tóth: long smoothing within tiles, and one small coarse problem.

#include <cmath>
#include <utility>
#include <vector>

#include "kernels/elliptic/cycle.h"
#include "kernels/elliptic/tiles/coarse_problem.h"

namespace sim::elliptic::tiles {

/// A team for each tile: side / 4 red-black sweeps, in scratch memory. Sweeps that keep a tile's rim fixed leave the
/// error rough along it, and a cycle then gains only a factor of 0.8. So a team also sweeps a halo of half a tile, as
/// far as it stays right, and the tiles together do just what sweeps over the whole grid would.
template <class Operator>
struct SmoothTile {
  Operator a;
  int side;
  double over_relaxation;
  const double* f;
  const double* from;
  double* to;

  [[nodiscard]] std::int64_t bytes() const { return count_of(a.cells) * (Operator::kBytes + 3 * sizeof(double)); }

  [[nodiscard]] TeamShape shape() const {
    return {std::min(2 * side * side, 512), static_cast<int>(sizeof(double)) * 4 * side * side};
  }

  SIM_INLINE void operator()(const Team& team, int tile) const {
    auto* u = reinterpret_cast<double*>(team.scratch);
    const int window = 2 * side;
    const int halo = side / 2;
    const int across = divide_up(a.cells[0], side);
    const int left = tile % across * side - halo;
    const int top = tile / across * side - halo;
    team.for_each(window * window, [&](int cell) {
      u[cell] = from[index_in(a.cells, wrapped(left + cell % window, a.cells[0]),
                              wrapped(top + cell / window, a.cells[1]), 0)];
    });
    for (int rim = 1; rim <= halo; ++rim) {
      const int pairs = side - rim;
      team.for_each(2 * pairs * pairs, [&](int member) {
        const int j = rim + member / pairs;
        const int i = rim + 2 * (member % pairs) + (j + 1) % 2;
        relax(&u[j * window + i], wrapped(left + i, a.cells[0]), wrapped(top + j, a.cells[1]));
      });
    }
    team.for_each(side * side, [&](int cell) {
      const int i = halo + cell % side;
      const int j = halo + cell / side;
      if (left + i < a.cells[0] && top + j < a.cells[1])
        to[index_in(a.cells, left + i, top + j, 0)] = u[j * window + i];
    });
  }

  SIM_INLINE void relax(double* u, int x, int y) const {
    const Stencil s = a.row(y, 0).stencil(x, wrapped_after(x, a.cells[0]));
    const int down = 2 * side;
    const double residual = f[index_in(a.cells, x, y, 0)] - s.ground * *u + s.west * (u[-1] - *u) +
                            s.east * (u[1] - *u) + s.south * (u[-down] - *u) + s.north * (u[down] - *u);
    *u = s.diagonal() > 0 ? *u + over_relaxation * residual / s.diagonal() : 0;
  }
};

struct SetBestMultiple {
  double* factor;

  SIM_INLINE void operator()(const Sums& curvature_and_slope) const {
    const double best = curvature_and_slope.second / curvature_and_slope.first;
    *factor = std::isfinite(best) ? best : 0;
  }
};

struct ScaleOrClear {
  static constexpr int kBytes = 2 * sizeof(double);

  const double* factor;
  double* values;

  SIM_INLINE void operator()(std::int64_t cell) const { values[cell] = *factor != 0 ? *factor * values[cell] : 0; }
};

/// A coarse correction, and then 2 m sweeps for tiles of m cells a side. It borrows the operator.
template <class Backend, class Operator>
class TileCycle : public Cycle<double> {
 public:
  TileCycle(Backend& backend, const Medium& medium, const Operator& a, int side, bool coarse_on_host)
      : backend_(backend), a_(a), tiling_{a.cells, side, {}}, uniform_(medium.uniform()) {
    for (int axis = 0; axis < 2; ++axis) {
      blends_.at(axis) =
          tabulate<Blend>(backend, a.cells.at(axis), [&](int index) { return blend_at(medium, side, axis, index); });
      tiling_.blends.at(axis) = blends_.at(axis).get();
    }
    backend.for_each(Extent{tiles_[0], tiles_[1], kPoints}, Coarsen<Operator>{a, tiling_, stencils_.get()});
    if (coarse_on_host) host_stencils_ = stencils();
  }

  void apply(const double* residual, double* error, bool /*from_nothing*/) override {
    backend_.for_each(tiles_, SumOverTile{tiling_, residual, coarse_f_.get()});
    solve_coarse();
    backend_.for_each(a_.cells, Interpolate{tiling_, coarse_u_.get(), error});
    if (!uniform_) weigh(residual, error);
    const double over_relaxation = 2 / (1 + std::sin(std::numbers::pi / tiling_.side));
    for (int launch = 0; launch < kLaunches; ++launch) {
      const auto [from, to] = launch % 2 == 0 ? std::pair{error, spare_.get()} : std::pair{spare_.get(), error};
      const SmoothTile<Operator> smooth{a_, tiling_.side, over_relaxation, residual, from, to};
      backend_.for_each_team(tiles_[0] * tiles_[1], smooth.shape(), smooth);
    }
  }

  [[nodiscard]] int sweeps() const override { return kLaunches * tiling_.side / 4; }

  /// R A P, by point and then tile.
  [[nodiscard]] std::vector<double> stencils() {
    return to_host(backend_, stencils_.get(), kPoints * count_of(tiles_));
  }

 private:
  static constexpr int kLaunches = 8;

  void solve_coarse() {
    if (host_stencils_.empty())
      return backend_.for_each_team(1, {1024, 0},
                                    SolveCoarse{tiles_, stencils_.get(), coarse_f_.get(), coarse_u_.get()});
    const std::vector<double> f = to_host(backend_, coarse_f_.get(), count_of(tiles_));
    std::vector<double> u(f.size());
    SolveCoarse{tiles_, host_stencils_.data(), f.data(), u.data()}(Team{}, 0);
    backend_.upload(std::span<const double>(u), coarse_u_.get());
  }

  // Where coefficients jump, R A P can be indefinite. The best multiple of its correction never does harm.
  // NOLINTNEXTLINE(readability-non-const-parameter): the back end writes through it
  void weigh(const double* residual, double* error) {
    backend_.sum_rows(a_.cells, Product<Operator>{a_, error, residual, spare_.get()}, SetBestMultiple{multiple_.get()});
    backend_.for_each(count_of(a_.cells), ScaleOrClear{multiple_.get(), error});
  }

  BufferOf<Backend, double> allocate(std::int64_t count) { return backend_.template allocate<double>(count); }

  Backend& backend_;
  Operator a_;
  Tiling tiling_;
  bool uniform_;
  Extent tiles_ = tiling_.tiles();
  std::array<BufferOf<Backend, Blend>, 2> blends_;
  BufferOf<Backend, double> stencils_ = allocate(kPoints * count_of(tiles_));
  BufferOf<Backend, double> coarse_f_ = allocate(count_of(tiles_));
  BufferOf<Backend, double> coarse_u_ = allocate(count_of(tiles_));
  BufferOf<Backend, double> spare_ = allocate(count_of(a_.cells));
  BufferOf<Backend, double> multiple_ = allocate(1);
  std::vector<double> host_stencils_;
};

}  // namespace sim::elliptic::tiles
