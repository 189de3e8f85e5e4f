#pragma once

#include <cstdint>
#include <memory>

#include "kernels/device/target.h"
#include "kernels/elliptic/cycle.h"
#include "kernels/elliptic/medium.h"
#include "kernels/elliptic/settings.h"

namespace sim::elliptic {

/// Solves A x = b for one medium, an iteration at a time, as often as wanted. b and x lie in the back end's memory and
/// are borrowed. If A is singular, the solve ends with a mean of zero in each part that has no fixed level.
/// Every call waits for the device. One thread at a time.
class LinearSolver {
 public:
  enum class Start : std::uint8_t { kFromZero, kFromX };

  LinearSolver() = default;
  LinearSolver(const LinearSolver&) = delete;
  LinearSolver& operator=(const LinearSolver&) = delete;
  virtual ~LinearSolver() = default;

  /// Takes out of b what no x could balance, and returns its share of the norm of b. Call it before start().
  virtual double make_compatible(double* b) = 0;
  virtual void start(const double* b, double* x, Start start) = 0;
  /// Until convergence().ended().
  virtual void iterate() = 0;
  /// Saves or restores a solve that has started and not ended. The caller keeps x first.
  virtual void keep(Archive& archive) = 0;

  /// Of the residual |b - A x| / |b|, which is computed from x every time.
  [[nodiscard]] virtual const krylov::Convergence& convergence() const = 0;
  /// Over the finest grid, in one iteration.
  [[nodiscard]] virtual int sweeps() const = 0;
  /// How many conducting parts have no fixed level.
  [[nodiscard]] virtual int floating_parts() const = 0;
};

/// The result borrows the back end. The medium must suit the method: see docs/poisson.md. It is the whole grid's, but
/// its values, b and x are arrays of the subdomain. x is right in the own cells and across their faces.
template <class Backend>
std::unique_ptr<LinearSolver> make_linear_solver(Backend& backend, const Medium& medium, const Subdomain& domain,
                                                 const Settings& settings);

/// The exact inverse of a uniform medium. It never waits for the device, so it can be recorded.
template <class Backend>
std::unique_ptr<Cycle<double>> make_direct_solver(Backend& backend, const Medium& medium);

}  // namespace sim::elliptic
