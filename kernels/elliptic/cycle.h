#pragma once

namespace sim::elliptic {

/// x += factor * error
struct Correction {
  double* x = nullptr;
  double factor = 0;
  bool onto_zero = false;  ///< x is zero, and need not be read
};

/// An approximate inverse of A, on vectors of Real in a back end's memory. It borrows the back end.
/// On a subdomain, it is given the residual with its whole halo, and finds the error in the own cells.
template <class Real>
class Cycle {
 public:
  Cycle() = default;
  Cycle(const Cycle&) = delete;
  Cycle& operator=(const Cycle&) = delete;
  virtual ~Cycle() = default;

  /// Queues error = unit() A^-1 residual, roughly. The arrays must be the same in every call.
  /// `from_nothing` marks the first iteration from x = 0, where the whole answer is to be found.
  virtual void apply(const Real* residual, Real* error, bool from_nothing) = 0;

  /// The same with the correction, from nothing if that is onto zero, and with `error` as work space. Or else it does
  /// nothing and returns false.
  virtual bool apply_and_correct(const Real* /*residual*/, Real* /*error*/, const Correction& /*correction*/) {
    return false;
  }

  [[nodiscard]] virtual double unit() const { return 1; }
  /// Smoothing sweeps over the finest grid, in one apply().
  [[nodiscard]] virtual int sweeps() const = 0;
  /// Asks for a better inverse from now on, at a higher cost.
  virtual void strengthen() {}
};

}  // namespace sim::elliptic
