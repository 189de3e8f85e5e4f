#pragma once

// The two-level method of Tegze and Tóth: long smoothing within tiles, and one small coarse problem.

#include <cmath>
#include <utility>
#include <vector>

#include "kernels/elliptic/cycle.h"
#include "kernels/elliptic/tiles/coarse_problem.h"
#include "kernels/ranks/on_subdomain.h"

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
///
/// A subdomain's halo is so deep that all the sweeps need no exchange, and rank 0 solves the coarse problem.
template <class Backend, class Operator>
class TileCycle : public Cycle<double> {
 public:
  TileCycle(Backend& backend, const Medium& medium, const Subdomain& domain, const Operator& a, int side,
            bool coarse_on_host)
      : backend_(backend),
        domain_(domain),
        a_(a),
        tiling_{a.cells, domain.within(0), side, {}},
        uniform_(medium.uniform()) {
    for (int axis = 0; axis < 2; ++axis) {
      blends_.at(axis) = to_device(backend, shares_.blends(medium, axis));
      tiling_.blends.at(axis) = blends_.at(axis).get();
    }
    const Extent own = tiling_.tiles();
    auto own_stencils = allocate(kPoints * count_of(own));
    backend.for_each(Extent{own[0], own[1], kPoints}, Coarsen<Operator>{a, tiling_, own_stencils.get()});
    if (domain.is_split()) {
      stencils_ = allocate(kPoints * solved_here());
      shares_.gathering(kPoints).run(own_stencils.get(), stencils_.get());
      gathering_ = shares_.gathering(1);
      scattering_ = shares_.scattering();
      handed_ = allocate(shares_.held().count());
      if (domain.partition().cuts_an_odd_ring()) recolouring_ = halo_exchange(domain, side / 2, Precision::kFloat64);
    } else {
      stencils_ = std::move(own_stencils);
    }
    if (coarse_on_host) host_stencils_ = stencils();
  }

  void apply(const double* residual, double* error, bool /*from_nothing*/) override {
    backend_.for_each(tiling_.tiles(), SumOverTile{tiling_, residual, (handed_ ? handed_ : coarse_f_).get()});
    gathering_.run(handed_.get(), coarse_f_.get());
    if (solved_here() > 0) solve_coarse();
    scattering_.run(coarse_u_.get(), handed_.get());
    backend_.for_each(a_.cells,
                      Interpolate{tiling_, shares_.held().sides[0], (handed_ ? handed_ : coarse_u_).get(), error});
    if (!uniform_) weigh(residual, error);
    const double over_relaxation = 2 / (1 + std::sin(std::numbers::pi / tiling_.side));
    const int teams = divide_up(a_.cells[0], tiling_.side) * divide_up(a_.cells[1], tiling_.side);
    for (int launch = 0; launch < kLaunches; ++launch) {
      const auto [from, to] = launch % 2 == 0 ? std::pair{error, spare_.get()} : std::pair{spare_.get(), error};
      if (launch > 0) recolouring_.run(from);
      const SmoothTile<Operator> smooth{a_, tiling_.side, over_relaxation, residual, from, to};
      backend_.for_each_team(teams, smooth.shape(), smooth);
    }
  }

  [[nodiscard]] int sweeps() const override { return kLaunches * tiling_.side / 4; }

  /// R A P, by point and then tile.
  [[nodiscard]] std::vector<double> stencils() { return to_host(backend_, stencils_.get(), kPoints * solved_here()); }

 private:
  [[nodiscard]] std::int64_t solved_here() const { return domain_.rank() == 0 ? count_of(tiles_) : 0; }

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
    sum_rows_over(backend_, domain_, Product<Operator>{a_, error, residual, spare_.get()},
                  SetBestMultiple{multiple_.get()});
    backend_.for_each(count_of(a_.cells), ScaleOrClear{multiple_.get(), error});
  }

  BufferOf<Backend, double> allocate(std::int64_t count) {
    return backend_.template allocate<double>(std::max<std::int64_t>(count, 1));
  }

  Backend& backend_;
  Subdomain domain_;
  Operator a_;
  Tiling tiling_;
  bool uniform_;
  TileShares shares_{domain_, tiling_.side};
  Extent tiles_ = shares_.all();
  std::array<BufferOf<Backend, Blend>, 2> blends_;
  BufferOf<Backend, double> stencils_;
  BufferOf<Backend, double> coarse_f_ = allocate(solved_here());
  BufferOf<Backend, double> coarse_u_ = allocate(solved_here());
  BufferOf<Backend, double> spare_ = allocate(count_of(a_.cells));
  BufferOf<Backend, double> multiple_ = allocate(1);
  std::vector<double> host_stencils_;

  // Only on a subdomain that is split.
  BufferOf<Backend, double> handed_;  // its tiles' values, to and from rank 0
  Exchange gathering_;
  Exchange scattering_;
  Exchange recolouring_;  // past the ends of an odd ring, the halo has other colours than its owners give it
};

}  // namespace sim::elliptic::tiles
