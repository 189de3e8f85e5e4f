#include <numeric>

#include "kernels/elliptic/aggregation/hierarchy.h"

namespace sim::elliptic::aggregation {
namespace {

using Matrix = std::vector<std::vector<double>>;

// Gaussian elimination on couplings and grounds, which only ever adds positive numbers. So it is accurate at any
// contrast, and the pivot of the last node of an ungrounded part is exactly zero.
// Row k is left holding the share of node k's current that goes to each later node. Returns 1 / pivot, or 0.
std::vector<double> eliminate(Matrix& couplings, std::vector<double> ground) {
  const auto size = static_cast<int>(ground.size());
  std::vector<double> resistances(size);
  for (int k = 0; k < size; ++k) {
    std::vector<double>& shares = couplings[k];
    const double pivot = std::accumulate(shares.begin() + k + 1, shares.end(), ground[k]);
    resistances[k] = pivot > 0 ? 1 / pivot : 0;
    for (int i = k + 1; i < size; ++i) shares[i] *= resistances[k];
    for (int i = k + 1; i < size; ++i) {
      ground[i] += shares[i] * ground[k];
      for (int j = i + 1; j < size; ++j) couplings[i][j] += shares[i] * pivot * shares[j];
    }
  }
  return resistances;
}

}  // namespace

std::vector<double> invert(const Graph& graph) {
  const int size = graph.size();
  Matrix shares(size, std::vector<double>(size));
  for (int node = 0; node < size; ++node) {
    for (std::int64_t edge = graph.first_edge[node]; edge < graph.first_edge[node + 1]; ++edge)
      shares[node][graph.neighbours[edge]] = graph.couplings[edge];
  }
  const std::vector<double> resistances = eliminate(shares, {graph.ground.begin(), graph.ground.end()});

  std::vector<double> inverse;
  for (int column = 0; column < size; ++column) {
    std::vector<double> u(size);
    u[column] = 1;
    for (int k = column; k < size; ++k) {
      for (int i = k + 1; i < size; ++i) u[i] += shares[k][i] * u[k];
    }
    for (int k = size - 1; k >= 0; --k)
      u[k] = std::inner_product(u.begin() + k + 1, u.end(), shares[k].begin() + k + 1, u[k] * resistances[k]);
    inverse.insert(inverse.end(), u.begin(), u.end());
  }
  return inverse;
}

}  // namespace sim::elliptic::aggregation
