#pragma once

// What the Krylov methods do to whole vectors.

#include <cstdint>
#include <functional>
#include <string>

#include "kernels/device/sums.h"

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

}  // namespace sim::krylov
