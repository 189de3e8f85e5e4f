#pragma once

// Bodies for sum_rows that store scale (b - A x) unless `out` is null, and sum the squared residual, and x.

#include "kernels/elliptic/operators.h"

namespace sim::elliptic {

template <class Operator, class Real>
struct Residual {
  static constexpr int kBytes = Operator::kBytes + 2 * sizeof(double) + sizeof(Real);

  Operator a;
  const double* b;
  const double* x;
  double scale;
  Real* out;

  SIM_INLINE auto operator()(int y, int z) const {
    return [row = a.row(y, z), b = b, x = x, scale = scale, out = out](int i, int left, int right) {
      const std::int64_t cell = row.starts.own + i;
      const double own = x[cell];
      const double residual = b[cell] - multiply(row, x, i, left, right);
      if (out != nullptr) out[cell] = static_cast<Real>(scale * residual);
      return Sums{residual * residual, own};
    };
  }
};

/// The same over patches of two columns, which a GPU reads in a few wide loads that are all in flight at once.
template <class Operator, class Real>
struct ResidualOfPatches {
  static constexpr int kAxes = Operator::Row::kDimensions;
  static constexpr int kRows = kAxes == 2 ? 4 : 1;
  static constexpr int kBytes = 2 * kRows * Residual<Operator, Real>::kBytes;

  template <class T>
  struct alignas(2 * sizeof(T)) Pair {
    T at[2];
  };

  Residual<Operator, Real> cells;

  [[nodiscard]] bool fit() const { return cells.a.cells[0] % 2 == 0 && cells.a.cells[1] % kRows == 0; }
  [[nodiscard]] Extent patches() const { return {cells.a.cells[0] / 2, cells.a.cells[1] / kRows, cells.a.cells[2]}; }

  SIM_INLINE auto operator()(int y, int z) const {
    return [this, y, z](int pair, int left, int right) {
      return of_patch(2 * pair, 2 * left + 1, 2 * right, kRows * y, z);
    };
  }

  [[nodiscard]] SIM_INLINE Sums of_patch(int i, int left, int right, int top, int z) const {
    const auto& [a, b, x, scale, out] = cells;
    const auto pair_at = [i](const double* row) { return *reinterpret_cast<const Pair<double>*>(row + i); };
    Pair<double> own[kRows + 2];
    Pair<double> ends[kRows];
    Pair<double> below[kRows] = {};
    Pair<double> above[kRows] = {};
    Pair<double> residuals[kRows];
    SIM_UNROLL
    for (int j = 0; j < kRows; ++j) {
      const RowStarts at = RowStarts::of(a.cells, top + j, z);
      if (j == 0) own[0] = pair_at(x + at.south);
      own[j + 1] = pair_at(x + at.own);
      if (j == kRows - 1) own[j + 2] = pair_at(x + at.north);
      residuals[j] = pair_at(b + at.own);
      if (kAxes == 3) below[j] = pair_at(x + at.below);
      if (kAxes == 3) above[j] = pair_at(x + at.above);
      ends[j] = {x[at.own + left], x[at.own + right]};
    }
    Sums sums;
    SIM_UNROLL
    for (int cell = 0; cell < 2 * kRows; ++cell) {
      const int j = cell / 2;
      const int c = cell % 2;
      const double* const line = own[j + 1].at;
      double& residual = residuals[j].at[c];
      residual -=
          a.row(top + j, z)
              .stencil(i + c, c == 0 ? i + 1 : right)
              .template times<kAxes>(line[c], {c == 0 ? ends[j].at[0] : line[0], c == 0 ? line[1] : ends[j].at[1],
                                               own[j].at[c], own[j + 2].at[c], below[j].at[c], above[j].at[c]});
      sums.merge({residual * residual, line[c]});
    }
    if (out == nullptr) return sums;
    SIM_UNROLL
    for (int j = 0; j < kRows; ++j) {
      *reinterpret_cast<Pair<Real>*>(out + index_in(a.cells, i, top + j, z)) = {
          static_cast<Real>(scale * residuals[j].at[0]), static_cast<Real>(scale * residuals[j].at[1])};
    }
    return sums;
  }
};

}  // namespace sim::elliptic
