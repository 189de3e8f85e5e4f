#pragma once

#include <cstdint>
#include <utility>

#include "kernels/device/fill_and_copy.h"
#include "kernels/device/sums.h"
#include "kernels/device/tabulate.h"
#include "kernels/solver/archive.h"

namespace sim::krylov {

/// The first sum is the dot product.
struct Dot {
  static constexpr int kBytes = 2 * sizeof(double);

  const double* left;
  const double* right;

  SIM_INLINE Sums operator()(std::int64_t index) const { return {left[index] * right[index], 0}; }
};

/// to += factor * from
template <class Real>
struct AddMultiple {
  static constexpr int kBytes = 2 * sizeof(double) + sizeof(Real);

  double factor;
  const Real* from;
  double* to;

  SIM_INLINE void operator()(std::int64_t index) const { to[index] += factor * from[index]; }
};

/// The method's numbers, which stay on the device.
struct Search {
  double curvature;
  double keep;
  double length;
};

struct SetKeep {
  Search* search;

  SIM_INLINE void operator()(const Sums& overlap) const {
    search->keep = search->curvature > 0 ? -overlap.first / search->curvature : 0;
  }
};

struct SetLength {
  Search* search;

  SIM_INLINE void operator()(const Sums& sums) const {
    search->curvature = sums.first;
    search->length = sums.first != 0 ? sums.second / sums.first : 0;
  }
};

struct Turn {
  static constexpr int kBytes = 3 * sizeof(double);

  const Search* search;
  const double* guess;
  double* direction;

  SIM_INLINE void operator()(std::int64_t index) const {
    direction[index] = guess[index] + search->keep * direction[index];
  }
};

struct GoAlong {
  static constexpr int kBytes = 3 * sizeof(double);

  const Search* search;
  const double* direction;
  double* x;

  SIM_INLINE void operator()(std::int64_t index) const { x[index] += search->length * direction[index]; }
};

/// Conjugate gradients for A x = b, with A symmetric and positive semi-definite, in the flexible form: each direction
/// is made conjugate to the last and searched exactly. So the preconditioner need not be symmetric or stay the same,
/// and the caller may recompute the residual from x. It holds two vectors, and borrows the back end.
template <class Backend>
class ConjugateGradients {
 public:
  ConjugateGradients(Backend& backend, std::int64_t size) : backend_(backend), size_(size) {}

  void restart() { started_ = false; }

  /// Queues an improvement of x, given the preconditioner's `guess` at its error. `product(p, q)` must return a body
  /// for sum_rows over the cells that sets q = A p, and sums p q and p (b - A x).
  template <class Product>
  // NOLINTNEXTLINE(readability-non-const-parameter): the back end writes through it
  void step(const double* guess, const Extent& cells, const Product& product, double* x) {
    if (std::exchange(started_, true)) {
      backend_.reduce(size_, Dot{guess, image_.get()}, SetKeep{search_.get()});
      backend_.for_each(size_, Turn{search_.get(), guess, direction_.get()});
    } else {
      backend_.for_each(size_, Copy<double>{guess, direction_.get()});
    }
    backend_.sum_rows(cells, product(direction_.get(), image_.get()), SetLength{search_.get()});
    backend_.for_each(size_, GoAlong{search_.get(), direction_.get(), x});
  }

  void keep(Archive& archive, const Shape& shape) {
    double curvature = started_ ? to_host(backend_, &search_.get()->curvature, 1).front() : 0;
    archive.keep("gradients.curvature", curvature);
    if (archive.restoring()) {
      started_ = curvature > 0;
      backend_.for_each(1, Fill<Search>{{curvature, 0, 0}, search_.get()});
    }
    if (!(curvature > 0)) return;
    archive.keep("gradients.direction", backend_, direction_.get(), shape);
    archive.keep("gradients.image", backend_, image_.get(), shape);
  }

 private:
  Backend& backend_;
  std::int64_t size_;
  BufferOf<Backend, double> direction_ = backend_.template allocate<double>(size_);
  BufferOf<Backend, double> image_ = backend_.template allocate<double>(size_);
  BufferOf<Backend, Search> search_ = backend_.template allocate<Search>(1);
  bool started_ = false;
};

}  // namespace sim::krylov
