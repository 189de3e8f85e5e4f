#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include "kernels/device/fill_and_copy.h"
#include "kernels/device/tabulate.h"
#include "kernels/krylov/vectors.h"
#include "kernels/solver/archive.h"

namespace sim::krylov {

/// The method's numbers, which stay on the device. Where one would be infinite, it is 0.
struct Lengths {
  double overlap;  ///< of the residual with the shadow
  double keep;
  double first;
  double second;

  SIM_INLINE static double ratio(double top, double bottom) { return bottom != 0 ? top / bottom : 0; }
};

struct TurnStabilised {
  static constexpr int kBytes = 4 * sizeof(double);

  const Lengths* lengths;
  const double* residual;
  const double* image;
  double* direction;

  SIM_INLINE void operator()(std::int64_t index) const {
    direction[index] = residual[index] + lengths->keep * (direction[index] - lengths->second * image[index]);
  }
};

struct SetFirstLength {
  Lengths* lengths;

  SIM_INLINE void operator()(const Sums& sums) const { lengths->first = Lengths::ratio(lengths->overlap, sums.first); }
};

struct SetSecondLength {
  Lengths* lengths;

  SIM_INLINE void operator()(const Sums& sums) const { lengths->second = Lengths::ratio(sums.second, sums.first); }
};

/// Also sums the new residual's square, and its overlap with the shadow.
struct DescendAndOverlap {
  static constexpr int kBytes = Descend::kBytes + sizeof(double);

  Descend descend;
  const double* shadow;

  SIM_INLINE Sums operator()(std::int64_t index) const {
    const double weight = shadow[index];
    const double residual = descend.move(index);
    return {residual * residual, residual * weight};
  }
};

struct SetOverlap {
  Lengths* lengths;
  bool starts;
  double* squared_residual;

  SIM_INLINE void operator()(const Sums& sums) const {
    lengths->keep =
        starts ? 0 : Lengths::ratio(sums.second, lengths->overlap) * Lengths::ratio(lengths->first, lengths->second);
    lengths->overlap = sums.second;
    *squared_residual = sums.first;
  }
};

/// Van der Vorst's BiCGStab for A x = b, preconditioned from the right. It holds three vectors, and borrows the back
/// end and the shadow: any fixed vector with no pattern. The first residual would do worse, as a flow carries the later
/// ones away from it.
template <class Backend>
class BiCgStab {
 public:
  BiCgStab(Backend& backend, std::int64_t size, const double* shadow)
      : backend_(backend), size_(size), shadow_(shadow) {}

  void restart() { started_ = false; }

  /// As ConjugateGradients::iterate().
  template <class System>
  // NOLINTNEXTLINE(readability-non-const-parameter): the back end writes through them
  double iterate(System& system, double* x, double* residual) {
    Lengths* lengths = lengths_.get();
    if (std::exchange(started_, true)) {
      backend_.for_each(size_, TurnStabilised{lengths, residual, image_.get(), direction_.get()});
    } else {
      backend_.reduce(size_, Dots<true>{residual, residual, shadow_}, SetOverlap{lengths, true, squares_.get()});
      backend_.for_each(size_, Copy<double>{residual, direction_.get()});
    }
    const double* guess = system.precondition(direction_.get());
    system.multiply(guess, image_.get());
    backend_.reduce(size_, Dot{shadow_, image_.get()}, SetFirstLength{lengths});
    backend_.for_each(size_, Descend{&lengths->first, guess, image_.get(), x, residual});

    guess = system.precondition(residual);
    system.multiply(guess, second_image_.get());
    backend_.reduce(size_, Dots<true>{second_image_.get(), second_image_.get(), residual}, SetSecondLength{lengths});
    backend_.reduce(size_, DescendAndOverlap{{&lengths->second, guess, second_image_.get(), x, residual}, shadow_},
                    SetOverlap{lengths, false, squares_.get()});
    double squares = 0;
    backend_.download(squares_.get(), std::span(&squares, 1));
    return std::sqrt(squares);
  }

  void keep(Archive& archive, const KeepVector& keep_vector) {
    archive.keep("bicgstab.started", started_);
    if (!started_) return;
    archive.keep("bicgstab.lengths", backend_, &lengths_.get()->overlap, {sizeof(Lengths) / sizeof(double)});
    keep_vector("bicgstab.direction", direction_.get());
    keep_vector("bicgstab.image", image_.get());
  }

 private:
  Backend& backend_;
  std::int64_t size_;
  const double* shadow_;
  BufferOf<Backend, double> direction_ = backend_.template allocate<double>(size_);
  BufferOf<Backend, double> image_ = backend_.template allocate<double>(size_);
  BufferOf<Backend, double> second_image_ = backend_.template allocate<double>(size_);
  BufferOf<Backend, Lengths> lengths_ = backend_.template allocate<Lengths>(1);
  BufferOf<Backend, double> squares_ = backend_.template allocate<double>(1);
  bool started_ = false;
};

}  // namespace sim::krylov
