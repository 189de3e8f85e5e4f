#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

#include "kernels/device/fill_and_copy.h"
#include "kernels/device/sums.h"
#include "kernels/device/tabulate.h"
#include "kernels/krylov/vectors.h"
#include "kernels/solver/archive.h"

namespace sim::krylov {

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

  /// Queues an improvement of x, given the preconditioner's `guess` at its error. `multiply(p, q, then)` must queue
  /// q = A p, and `then` on the sums of p q and p (b - A x). `reduce(term, then)` must do as a back end's.
  template <class Multiply, class Reduce>
  // NOLINTNEXTLINE(readability-non-const-parameter): the back end writes through it
  void step(const double* guess, const Multiply& multiply, const Reduce& reduce, double* x) {
    turn(guess, reduce);
    multiply(direction_.get(), image_.get(), SetLength{search_.get()});
    backend_.for_each(size_, GoAlong{search_.get(), direction_.get(), x});
  }

  /// Improves x and updates its residual, and waits for that residual's norm. `system.multiply(from, to)` must queue a
  /// product with A, and `system.precondition(residual)` a guess at the error, whose address it returns.
  template <class System>
  // NOLINTNEXTLINE(readability-non-const-parameter): the back end writes through them
  double iterate(System& system, double* x, double* residual) {
    turn(system.precondition(residual),
         [&](const Dot& term, const SetKeep& then) { backend_.reduce(size_, term, then); });
    system.multiply(direction_.get(), image_.get());
    backend_.reduce(size_, Dots<false>{direction_.get(), image_.get(), residual}, SetLength{search_.get()});
    return std::sqrt(
        backend_.reduce(size_, Descend{&search_.get()->length, direction_.get(), image_.get(), x, residual}).first);
  }

  void keep(Archive& archive, const KeepVector& keep_vector) {
    double curvature = started_ ? to_host(backend_, &search_.get()->curvature, 1).front() : 0;
    archive.keep("gradients.curvature", curvature);
    if (archive.restoring()) {
      started_ = curvature > 0;
      backend_.for_each(1, Fill<Search>{{curvature, 0, 0}, search_.get()});
    }
    if (!(curvature > 0)) return;
    keep_vector("gradients.direction", direction_.get());
    keep_vector("gradients.image", image_.get());
  }

 private:
  template <class Reduce>
  void turn(const double* guess, const Reduce& reduce) {
    if (std::exchange(started_, true)) {
      reduce(Dot{guess, image_.get()}, SetKeep{search_.get()});
      backend_.for_each(size_, Turn{search_.get(), guess, direction_.get()});
    } else {
      backend_.for_each(size_, Copy<double>{guess, direction_.get()});
    }
  }

  Backend& backend_;
  std::int64_t size_;
  BufferOf<Backend, double> direction_ = backend_.template allocate<double>(size_);
  BufferOf<Backend, double> image_ = backend_.template allocate<double>(size_);
  BufferOf<Backend, Search> search_ = backend_.template allocate<Search>(1);
  bool started_ = false;
};

}  // namespace sim::krylov
