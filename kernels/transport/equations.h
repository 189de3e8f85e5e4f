#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "kernels/transport/cells.h"
#include "kernels/transport/forcing.h"

namespace sim::transport {

/// d(phi)/dt as factors of phi after this step, before it, and before the last. All are 0 if steady.
using TimeDerivative = std::array<double, 3>;

/// Also sums the squares of the right-hand side b, which is the compact equations' residual for a phi of 0.
struct SetGains {
  SideViews sides;
  TimeDerivative derivative;
  std::array<const double*, 2> earlier;
  const double* sizes;
  const double* sources;
  const double* absorptions;
  const double* diagonal;
  double* gains;
  double* losses;

  SIM_INLINE Sums operator()(std::int64_t place) const {
    double gain = sources[place];
    for (int step = 0; step < 2; ++step) {
      if (derivative[step + 1] != 0) gain -= derivative[step + 1] * sizes[place] * earlier[step][place];
    }
    gains[place] = gain;
    losses[place] = absorptions[place] + derivative[0] * sizes[place];
    sides.for_each_of(static_cast<int>(place), [&](int side) {
      const auto [diffused, carried] = sides.inflow(side, {}, {});
      gain += diffused + carried;
    });
    return {gain * gain, diagonal[place] * diagonal[place]};
  }
};

struct ListInflows {
  SideViews sides;
  Limiter limiter;
  const Slopes* slopes;
  Sums* inflows;

  SIM_INLINE void operator()(std::int64_t place) const {
    sides.for_each_of(static_cast<int>(place),
                      [&](int side) { inflows[side] = sides.inflow(side, slopes[place], limiter); });
  }
};

/// The sums are of what the mesh gains as a whole, and of the sizes of all that adds up to that.
struct Balance {
  SideViews sides;
  Limiter limiter;
  const Slopes* slopes;
  const double* gains;
  const double* losses;

  SIM_INLINE Sums operator()(std::int64_t place) const {
    Sums sums;
    const auto add = [&](double gain) { sums.merge({gain, std::abs(gain)}); };
    add(gains[place]);
    add(-losses[place] * slopes[place].value);
    sides.for_each_of(static_cast<int>(place), [&](int side) {
      const Sums inflow = sides.inflow(side, slopes[place], limiter);
      add(inflow.first + inflow.second);
    });
    return sums;
  }
};

/// The full equations on a device. Borrows its arguments.
template <class Backend>
class Equations {
 public:
  Equations(const Problem& problem, const Domain& domain, Cells<Backend>& cells)
      : domain_(domain), cells_(cells), limiter_{problem.flows(), problem.flows() && problem.limited} {
    cells.upload(domain.volumes.sizes, sizes_.get());
    cells.upload(domain.absorptions, absorptions_.get());
    std::vector<int> starts(cells.count + 2);
    for (const mesh::CellFace& side : domain.boundary.faces) ++starts[cells.place_of[side.cell] + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<int> listed(domain.sides.size());
    for (int index = 0; const mesh::CellFace& side : domain.boundary.faces)
      listed[starts[cells.place_of[side.cell] + 1]++] = index++;
    side_starts_ = to_device(backend(), starts);
    sides_listed_ = to_device(backend(), listed);
  }

  /// Whether they are the System's, so that its solution is theirs.
  [[nodiscard]] bool compact() const { return domain_.orthogonal && !limiter_.second_order; }
  [[nodiscard]] const double* sizes() const { return sizes_.get(); }

  void upload(const Forcing& forcing, Forcing::Changes changes) {
    if (changes.flows) backend().upload(std::span(forcing.flows), flows_.get());
    if (changes.flows) cells_.upload(forcing.dominances, dominances_.get());
    if (changes.sources) cells_.upload(forcing.sources, sources_.get());
    if (changes.given) backend().upload(std::span(forcing.given), given_.get());
  }

  /// Makes them those of a step, or of the steady state, and returns the norm of b.
  double pose(TimeDerivative derivative, std::array<const double*, 2> earlier, const double* diagonal) {
    const Sums squares =
        backend().reduce(cells_.count, SetGains{side_views(), derivative, earlier, sizes(), sources_.get(),
                                                absorptions_.get(), diagonal, gains_.get(), losses_.get()});
    const double unit = std::sqrt(squares.first / squares.second);
    unit_ = std::isnormal(unit) ? unit : 1;
    return std::sqrt(squares.first);
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): the back end writes through it
  void find_residuals(const double* phi, double* residuals) {
    find_slopes(phi);
    reduce(backend(), cells_.plan.layout,
           ResidualLoop{face_views(), side_views(), limiter_, slopes_.get(), gains_.get(), losses_.get(), residuals});
  }

  /// Whether all that enters and all that leaves agree to that share, for the phi of the last residuals.
  bool balance_to(double share) {
    const Sums sums =
        backend().reduce(cells_.count, Balance{side_views(), limiter_, slopes_.get(), gains_.get(), losses_.get()});
    return std::abs(sums.first) <= share * sums.second / 2;
  }

  /// By side: what diffuses in, and what the flow carries in.
  std::vector<Sums> inflows(const double* phi) {
    find_slopes(phi);
    const auto inflows = backend().template allocate<Sums>(std::ssize(domain_.sides));
    backend().for_each(cells_.count, ListInflows{side_views(), limiter_, slopes_.get(), inflows.get()});
    return to_host(backend(), inflows.get(), std::ssize(domain_.sides));
  }

 private:
  using Vector = typename Cells<Backend>::Vector;

  Backend& backend() { return cells_.backend; }

  [[nodiscard]] FaceViews face_views() const {
    return {cells_.plan.visit_at.get(), faces_.get(), weights_.get(), flows_.get()};
  }
  [[nodiscard]] SideViews side_views() const {
    return {side_starts_.get(), sides_listed_.get(), sides_.get(), flows_.get() + domain_.faces.size(), given_.get()};
  }

  void find_slopes(const double* phi) {
    reduce(backend(), cells_.plan.layout,
           GradientLoop{face_views(), side_views(), phi, dominances_.get(), unit_, slopes_.get()});
  }

  const Domain& domain_;
  Cells<Backend>& cells_;
  Limiter limiter_;
  double unit_ = 1;
  BufferOf<Backend, InnerFace> faces_ = to_device(backend(), domain_.faces);
  BufferOf<Backend, Weights> weights_ = to_device(backend(), domain_.weights);
  BufferOf<Backend, Side> sides_ = to_device(backend(), domain_.sides);
  BufferOf<Backend, int> side_starts_;
  BufferOf<Backend, int> sides_listed_;
  BufferOf<Backend, Slopes> slopes_ = backend().template allocate<Slopes>(cells_.count);
  Vector flows_ = backend().template allocate<double>(std::ssize(domain_.volumes.faces));
  Vector given_ = backend().template allocate<double>(std::ssize(domain_.sides));
  Vector sizes_ = cells_.new_vector();
  Vector dominances_ = cells_.new_vector();
  Vector sources_ = cells_.new_vector();
  Vector absorptions_ = cells_.new_vector();
  Vector gains_ = cells_.new_vector();
  Vector losses_ = cells_.new_vector();
};

}  // namespace sim::transport
