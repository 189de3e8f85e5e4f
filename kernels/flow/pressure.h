#pragma once

#include <optional>

#include "kernels/device/fill_and_copy.h"
#include "kernels/device/instruments.h"
#include "kernels/device/tabulate.h"
#include "kernels/elliptic/linear_solver.h"
#include "kernels/flow/layout.h"

namespace sim::flow {

template <class Real>
SIM_INLINE double divergence(const Layout& layout, const std::array<double, 2>& per_length, const Pair<Real>& velocity,
                             int i, int j) {
  const std::int64_t at = layout.at(i, j);
  return per_length[0] * (double{velocity[0][at + 1]} - velocity[0][at]) +
         per_length[1] * (double{velocity[1][at + layout.pitch()]} - velocity[1][at]);
}

/// Over the cells: sets b = -div(velocity) / step, and keeps the pressure that is about to be replaced.
template <class Real>
struct PressureSource {
  static constexpr int kBytes = 2 * sizeof(Real) + 3 * sizeof(double);

  Layout layout;
  std::array<double, 2> per_length;
  double per_step;
  Pair<Real> velocity;
  double* b;
  const double* pressure;
  double* earlier;

  SIM_INLINE void operator()(int i, int j, int /*z*/) const {
    const std::int64_t cell = index_in(layout.cells, i, j, 0);
    b[cell] = -per_step * divergence(layout, per_length, velocity, i, j);
    earlier[cell] = pressure[cell];
  }
};

/// Over Layout::faces(): out = velocity - step grad p, with p = 0 on a side. Only an outflow keeps that face.
template <class Real>
struct SubtractGradient {
  static constexpr int kBytes = 6 * sizeof(Real) + sizeof(double);

  Layout layout;
  std::array<double, 2> per_length;
  std::array<bool, 2> periodic;
  double step;
  const double* pressure;
  Pair<Real> velocity;
  Pair<Real> gradient;
  Pair<Real> out;

  template <int kAxis>
  SIM_INLINE void correct(int face, int row, std::int64_t at) const {
    const int count = layout.cells[kAxis];
    if (row == layout.cells[1 - kAxis]) return;
    const auto p = [&](int index) {
      return pressure[kAxis == 0 ? index_in(layout.cells, index, row, 0) : index_in(layout.cells, row, index, 0)];
    };
    double rise = 0;
    if (face > 0 && face < count) {
      rise = p(face) - p(face - 1);
    } else if (periodic[kAxis]) {
      rise = p(0) - p(count - 1);
    } else {
      rise = face == 0 ? 2 * p(0) : -2 * p(count - 1);
    }
    gradient[kAxis][at] = static_cast<Real>(rise * per_length[kAxis]);
    out[kAxis][at] = static_cast<Real>(velocity[kAxis][at] - step * rise * per_length[kAxis]);
  }

  SIM_INLINE void operator()(int i, int j, int /*z*/) const {
    correct<0>(i, j, layout.at(i, j));
    correct<1>(j, i, layout.at(i, j));
  }
};

/// The pressure's equation, solved again and again from the last answer. It borrows the back end.
template <class Backend>
class PressureSolver {
 public:
  PressureSolver(Backend& backend, const elliptic::Outline& outline, elliptic::Settings settings) {
    const elliptic::Medium medium{.grid = outline.grid, .fixed = outline.fixed};
    if (settings.method == elliptic::Method::kTransform) {
      direct_ = elliptic::make_direct_solver(backend, medium);
    } else {
      iterative_ = elliptic::make_linear_solver(backend, medium, Subdomain(medium.grid), settings);
    }
  }

  /// Whether solve() only queues work, and so can be recorded.
  [[nodiscard]] bool direct() const { return direct_ != nullptr; }

  /// The arrays must be the same in every call. The floor that rounding sets counts as converged.
  [[nodiscard]] std::optional<Error> solve(double* b, double* pressure) {
    const Timer timer("pressure");
    const Install no_stages(&Instruments::stages, nullptr);  // two runs need not take the same iterations
    if (direct_) {
      direct_->apply(b, pressure, /*from_nothing=*/true);
      return std::nullopt;
    }
    iterative_->make_compatible(b);
    iterative_->start(b, pressure, elliptic::LinearSolver::Start::kFromX);
    while (!iterative_->convergence().ended()) iterative_->iterate();
    const krylov::Convergence& convergence = iterative_->convergence();
    iterations_ += convergence.iterations();
    return convergence.state() == krylov::Convergence::State::kAtFloor ? std::nullopt
                                                                       : convergence.failure("pressure_");
  }

  [[nodiscard]] std::int64_t iterations() const { return iterations_; }

  /// In a uniform medium, one solve passes nothing to the next but the pressure.
  void keep(Archive& archive) { archive.keep("pressure_iterations", iterations_); }

 private:
  std::unique_ptr<elliptic::Cycle<double>> direct_;
  std::unique_ptr<elliptic::LinearSolver> iterative_;
  std::int64_t iterations_ = 0;
};

}  // namespace sim::flow
