#pragma once

#include <cstdint>

#include "kernels/device/fill_and_copy.h"
#include "kernels/device/sums.h"
#include "kernels/device/tabulate.h"
#include "kernels/solver/archive.h"

namespace sim::krylov {

/// The first sum is the dot product.
struct Dot {
  const double* left;
  const double* right;

  SIM_INLINE Sums operator()(std::int64_t index) const { return {left[index] * right[index], 0}; }
};

/// to += factor * from
template <class Real>
struct AddMultiple {
  double factor;
  const Real* from;
  double* to;

  SIM_INLINE void operator()(std::int64_t index) const { to[index] += factor * from[index]; }
};

/// direction = guess + keep * direction
struct Turn {
  double keep;
  const double* guess;
  double* direction;

  SIM_INLINE void operator()(std::int64_t index) const { direction[index] = guess[index] + keep * direction[index]; }
};

/// Conjugate gradients for A x = b, with A symmetric and positive semi-definite, in the flexible form: each direction
/// is made conjugate to the last and searched exactly. So the preconditioner need not be symmetric or stay the same,
/// and the caller may recompute the residual from x. It holds two vectors, and borrows the back end.
template <class Backend>
class ConjugateGradients {
 public:
  ConjugateGradients(Backend& backend, std::int64_t size) : backend_(backend), size_(size) {}

  void restart() { curvature_ = 0; }

  /// Improves x, given the preconditioner's `guess` at its error. `multiply(p, q)` must set q = A p, and return the
  /// Sums of p q and of p (b - A x).
  template <class Multiply>
  // NOLINTNEXTLINE(readability-non-const-parameter): the back end writes through it
  void step(const double* guess, const Multiply& multiply, double* x) {
    if (curvature_ > 0) {
      const double overlap = backend_.reduce(size_, Dot{guess, image_.get()}).first;
      backend_.for_each(size_, Turn{-overlap / curvature_, guess, direction_.get()});
    } else {
      backend_.for_each(size_, Copy<double>{guess, direction_.get()});
    }
    const auto [curvature, slope] = multiply(direction_.get(), image_.get());
    curvature_ = curvature;
    if (curvature != 0) backend_.for_each(size_, AddMultiple<double>{slope / curvature, direction_.get(), x});
  }

  void keep(Archive& archive, const Shape& shape) {
    archive.keep("gradients.curvature", curvature_);
    if (!(curvature_ > 0)) return;
    archive.keep("gradients.direction", backend_, direction_.get(), shape);
    archive.keep("gradients.image", backend_, image_.get(), shape);
  }

 private:
  Backend& backend_;
  std::int64_t size_;
  BufferOf<Backend, double> direction_ = backend_.template allocate<double>(size_);
  BufferOf<Backend, double> image_ = backend_.template allocate<double>(size_);
  double curvature_ = 0;
};

}  // namespace sim::krylov
