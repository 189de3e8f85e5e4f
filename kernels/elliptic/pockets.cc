#include "kernels/elliptic/pockets.h"

#include <algorithm>

#include "kernels/core/components.h"

namespace sim::elliptic {
namespace {

// The ground is the set -1.
void join_row(const Medium& medium, int y, int z, Components& components) {
  for (int x = 0; x < medium.grid.cells[0]; ++x) {
    const std::int64_t cell = index_in(medium.grid.cells, x, y, z);
    if (medium.to_ground({x, y, z}) > 0) components.join(cell, -1);
    for (int axis = 0; axis < medium.grid.dimensions && medium.conductivity[cell] > 0; ++axis) {
      const std::int64_t other = medium.neighbour({x, y, z}, axis, -1);
      if (other >= 0 && medium.conductivity[other] > 0) components.join(cell, other);
    }
  }
}

}  // namespace

Pockets::Pockets(const Medium& medium) {
  Components components(medium.grid.cell_count());
  for (int z = 0; z < medium.grid.cells[2]; ++z) {
    for (int y = 0; y < medium.grid.cells[1]; ++y) join_row(medium, y, z, components);
  }
  labels_ = std::move(components).labels();
  for (int cell = 0; cell < std::ssize(labels_); ++cell) {
    if (labels_[cell] == std::ssize(sizes_)) {
      sizes_.push_back(0);
      conducting_ += medium.conductivity[cell] > 0 ? 1 : 0;
    }
    if (labels_[cell] >= 0) ++sizes_[labels_[cell]];
  }
}

double Pockets::remove_means(std::span<double> values) const {
  std::vector<long double> sums(sizes_.size());  // one running sum of up to 2^31 terms needs the digits
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    if (labels_[cell] >= 0) sums[labels_[cell]] += values[cell];
  }
  double removed = 0;
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    if (labels_[cell] < 0) continue;
    const double mean = static_cast<double>(sums[labels_[cell]]) / sizes_[labels_[cell]];
    values[cell] -= mean;
    removed += mean * mean;
  }
  return removed;
}

}  // namespace sim::elliptic
