#include "kernels/krylov/subspace.h"

#include <algorithm>
#include <cmath>

namespace sim::krylov {

// By elimination in order, which is sound where the symmetric part is positive, and gives up elsewhere.
std::optional<ByDirection<double>> solve_small(std::span<const double> matrix, ByDirection<double> right, int count) {
  constexpr double kLeastPivot = 1e-8;  // of its diagonal entry
  std::vector<double> left(matrix.begin(), matrix.end());
  const auto at = [&](int row, int column) -> double& { return left[row * kSubspace + column]; };
  for (int pivot = 0; pivot < count; ++pivot) {
    if (!(at(pivot, pivot) > kLeastPivot * matrix[pivot * kSubspace + pivot])) return std::nullopt;
    for (int row = 0; row < count; ++row) {
      const double factor = row == pivot ? 0 : at(row, pivot) / at(pivot, pivot);
      for (int column = pivot; column < count; ++column) at(row, column) -= factor * at(pivot, column);
      right.at(row) -= factor * right.at(pivot);
    }
  }
  for (int row = 0; row < count; ++row) right.at(row) /= at(row, row);
  return right;
}

}  // namespace sim::krylov
