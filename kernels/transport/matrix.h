#pragma once

// The compact part of the equations, on the host: upwind convection, and diffusion without its correction for skew.

#include <array>
#include <span>
#include <vector>

#include "kernels/transport/domain.h"

namespace sim::transport {

/// In the user's numbering. The entries off the diagonal are never positive, and are kept as magnitudes.
struct Matrix {
  /// `rate` is what a time step adds to the absorption.
  Matrix(const Domain& domain, std::span<const double> flows, double rate, Preconditioner preconditioner);

  std::vector<double> diagonal;
  std::vector<std::array<double, 2>> couplings;  ///< by inner face: in the row of each of its cells
  /// One over the diagonal D, for which (D + L) D^-1 (D + U) has the matrix's diagonal; for Jacobi, over that itself.
  std::vector<double> inverse_pivots;
};

/// DILU's two triangular solves themselves, for vectors by place in the host's memory.
class TriangularSolves {
 public:
  TriangularSolves(const Domain& domain, const Matrix& matrix, std::span<const int> place_of);

  /// From a residual that is divided by the pivots.
  void apply(double* values) const;

 private:
  struct Entry {
    std::array<int, 2> places;
    std::array<float, 2> factors;
  };

  std::vector<Entry> entries_;
};

}  // namespace sim::transport
