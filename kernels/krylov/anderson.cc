#include "kernels/krylov/anderson.h"

#include <cmath>
#include <numeric>

namespace sim::krylov {

// They are in proportion to the solution of products * shares = 1, found by elimination for vectors of length 1.
ByMixed<double> shortest_mix(std::span<const double> products, int count) {
  constexpr double kRidge = 1e-8;  // for vectors that are nearly dependent
  ByMixed<double> scales{};
  for (int row = 0; row < count; ++row) scales.at(row) = 1 / std::sqrt(products[row * kMixed + row]);
  ByMixed<ByMixed<double>> matrix{};
  for (int row = 0; row < count; ++row) {
    for (int column = 0; column < count; ++column)
      matrix.at(row).at(column) = products[row * kMixed + column] * scales.at(row) * scales.at(column);
    matrix.at(row).at(row) += kRidge;
  }
  ByMixed<double> shares = scales;
  for (int pivot = 0; pivot < count; ++pivot) {
    for (int row = 0; row < count; ++row) {
      const double factor = row == pivot ? 0 : matrix.at(row).at(pivot) / matrix.at(pivot).at(pivot);
      for (int column = pivot; column < count; ++column)
        matrix.at(row).at(column) -= factor * matrix.at(pivot).at(column);
      shares.at(row) -= factor * shares.at(pivot);
    }
  }
  for (int row = 0; row < count; ++row) shares.at(row) *= scales.at(row) / matrix.at(row).at(row);
  const double sum = std::reduce(shares.begin(), shares.end());
  // After a correction of 0, no shares leave the newest end as it is.
  for (double& share : shares) share = std::isfinite(sum) && sum != 0 ? share / sum : 0;
  return shares;
}

}  // namespace sim::krylov
