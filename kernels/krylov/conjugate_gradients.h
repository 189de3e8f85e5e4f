#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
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

/// The sums are the dot products of one vector with two.
template <bool kFirstIsCommon>
struct Dots {
  static constexpr int kBytes = (kFirstIsCommon ? 2 : 3) * sizeof(double);

  const double* common;
  const double* first;
  const double* second;

  SIM_INLINE Sums operator()(std::int64_t index) const {
    return {common[index] * first[index], common[index] * second[index]};
  }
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

/// Moves x along a direction, and its residual along that direction's image. The first sum is the residual's square.
struct Descend {
  static constexpr int kBytes = 6 * sizeof(double);

  const double* length;
  const double* direction;
  const double* image;
  double* x;
  double* residual;

  /// All loads come first, so that they wait together.
  [[nodiscard]] SIM_INLINE double move(std::int64_t index) const {
    const double moved = x[index] + *length * direction[index];
    const double left = residual[index] - *length * image[index];
    x[index] = moved;
    return residual[index] = left;
  }

  SIM_INLINE Sums operator()(std::int64_t index) const {
    const double left = move(index);
    return {left * left, 0};
  }
};

/// Saves or restores one of a method's vectors, under a name.
using KeepVector = std::function<void(const std::string&, double*)>;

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
