#pragma once

// The scheme as it is defined, a cell at a time. It shares no code with kernels/advection.

#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

namespace sim::testing {

/// An advection problem as plain arrays of shape (ny, nx).
struct AdvectionCase {
  int nx = 0;
  int ny = 0;
  double dx = 1;
  double dy = 1;
  double dt = 1;
  int steps = 1;
  bool periodic_x = false;
  bool periodic_y = false;
  std::vector<double> ink{};
  std::vector<double> u{};
  std::vector<double> v{};
};

/// Of f[j - 2s], f[j - s], f[j] and f[j + s].
template <class Real>
struct PlainWeights {
  explicit PlainWeights(Real a)
      : far(-a * (1 - a * a) * (Real{1} / 6)),
        near(a * (1 + a) * (2 - a) / 2),
        here((1 - a * a) * (2 - a) / 2),
        down(-a * (1 - a) * (2 - a) * (Real{1} / 6)) {}

  template <class Value>
  Real operator()(const Value& f) const {
    return far * f(-2) + near * f(-1) + here * f(0) + down * f(1);
  }

  Real far, near, here, down;
};

template <class Real>
class PlainAdvection {
 public:
  explicit PlainAdvection(const AdvectionCase& problem)
      : problem_(problem),
        f_(problem.ink.begin(), problem.ink.end()),
        next_(f_),
        u_(problem.u.begin(), problem.u.end()),
        v_(problem.v.begin(), problem.v.end()) {}

  void step(double dt) {
    const int nx = problem_.nx;
    const int ny = problem_.ny;
    if (problem_.periodic_x || problem_.periodic_y) {
      sweep(dt, [&](int x, int y) { return f_[std::int64_t{(y + ny) % ny} * nx + (x + nx) % nx]; });
    } else {
      sweep(dt, [&](int x, int y) { return f_[std::int64_t{y} * nx + x]; });
    }
    std::swap(f_, next_);
  }

  void run() {
    for (int n = 0; n < problem_.steps; ++n) step(problem_.dt);
  }

  [[nodiscard]] std::vector<double> ink() const { return {f_.begin(), f_.end()}; }

 private:
  template <class Ink>
  void sweep(double dt, const Ink& ink) {
    const int x_frame = problem_.periodic_x ? 0 : 2;
    const int y_frame = problem_.periodic_y ? 0 : 2;
    const auto dt_over_dx = static_cast<Real>(dt / problem_.dx);
    const auto dt_over_dy = static_cast<Real>(dt / problem_.dy);
    for (int y = y_frame; y < problem_.ny - y_frame; ++y) {
      for (int x = x_frame; x < problem_.nx - x_frame; ++x) {
        const std::int64_t cell = std::int64_t{y} * problem_.nx + x;
        const int sx = u_[cell] < 0 ? -1 : 1;
        const int sy = v_[cell] < 0 ? -1 : 1;
        const PlainWeights<Real> along_x(std::abs(u_[cell]) * dt_over_dx);
        const PlainWeights<Real> along_y(std::abs(v_[cell]) * dt_over_dy);
        next_[cell] = along_y([&](int j) { return along_x([&](int i) { return ink(x + i * sx, y + j * sy); }); });
      }
    }
  }

  const AdvectionCase& problem_;
  std::vector<Real> f_, next_, u_, v_;
};

inline std::vector<double> plain_answer(const AdvectionCase& problem) {
  PlainAdvection<double> loop(problem);
  loop.run();
  return loop.ink();
}

}  // namespace sim::testing
