#include "kernels/transport/matrix.h"

#include <algorithm>
#include <ranges>

namespace sim::transport {
namespace {

// Of all that leaves a cell. A part that floats has a pivot of 0, and so has a cell whose inflow brings its own value.
constexpr double kLeastPivot = 1e-3;

}  // namespace

Matrix::Matrix(const Domain& domain, std::span<const double> flows, double rate, Preconditioner preconditioner)
    : diagonal(domain.cells()), couplings(domain.faces.size()), inverse_pivots(domain.cells()) {
  const std::vector<std::array<int, 2>>& pairs = domain.volumes.pairs;
  for (int cell = 0; cell < domain.cells(); ++cell)
    diagonal[cell] = domain.absorptions[cell] + rate * domain.volumes.sizes[cell];
  for (std::size_t face = 0; face < pairs.size(); ++face) {
    const double conductance = domain.faces[face].conductance;
    couplings[face] = {conductance + std::max(-flows[face], 0.0), conductance + std::max(flows[face], 0.0)};
    for (const int end : {0, 1}) diagonal[pairs[face][end]] += couplings[face][1 - end];
  }
  const std::span<const double> outflows = flows.subspan(pairs.size());
  for (std::size_t side = 0; side < outflows.size(); ++side)
    diagonal[domain.cell_of(side)] += domain.sides[side].conductance + std::max(outflows[side], 0.0);
  const std::vector<double> leaving = diagonal;
  for (std::size_t side = 0; side < outflows.size(); ++side) {
    if (!domain.sides[side].fixed) diagonal[domain.cell_of(side)] += std::min(outflows[side], 0.0);
  }

  std::vector<double> pivots = diagonal;
  for (std::size_t cell = 0, face = 0; cell < pivots.size(); ++cell) {
    inverse_pivots[cell] = leaving[cell] > 0 ? 1 / std::max(pivots[cell], kLeastPivot * leaving[cell]) : 0;
    if (preconditioner == Preconditioner::kJacobi) continue;
    for (; face < pairs.size() && std::cmp_equal(pairs[face][0], cell); ++face)
      pivots[pairs[face][1]] -= couplings[face][0] * inverse_pivots[cell] * couplings[face][1];
  }
}

TriangularSolves::TriangularSolves(const Domain& domain, const Matrix& matrix, std::span<const int> place_of)
    : entries_(matrix.couplings.size()) {
  for (std::size_t face = 0; face < entries_.size(); ++face) {
    for (const int end : {0, 1}) {
      const int cell = domain.volumes.pairs[face].at(end);
      entries_[face].places.at(end) = place_of[cell];
      entries_[face].factors.at(end) = static_cast<float>(matrix.couplings[face].at(end) * matrix.inverse_pivots[cell]);
    }
  }
}

// The faces ascend in their lower cell, so each value is final before it is read.
void TriangularSolves::apply(double* values) const {
  for (const auto& [places, factors] : entries_) values[places[1]] += factors[1] * values[places[0]];
  for (const auto& [places, factors] : std::views::reverse(entries_))
    values[places[0]] += factors[0] * values[places[1]];
}

}  // namespace sim::transport
