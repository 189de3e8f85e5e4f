#include "kernels/elliptic/pockets.h"

#include <algorithm>
#include <numeric>

namespace sim::elliptic {
namespace {

// Union-find in which a cell never points to a later one. The ground is the set -1.
class Components {
 public:
  explicit Components(std::int64_t count) : links_(count) { std::iota(links_.begin(), links_.end(), 0); }

  void join(std::int64_t one, std::int64_t other) {
    const auto [first, second] = std::minmax({root_of(static_cast<int>(one)), root_of(static_cast<int>(other))});
    if (first != second) links_[second] = first;
  }

  // Numbers the sets in the order of their first cells.
  std::vector<int> labels() && {
    for (int count = 0, cell = 0; int& link : links_) {
      if (link >= 0) link = link == cell ? count++ : links_[link];
      ++cell;
    }
    return std::move(links_);
  }

 private:
  int root_of(int cell) {
    while (cell >= 0 && links_[cell] != cell) {
      if (links_[cell] >= 0) links_[cell] = links_[links_[cell]];
      cell = links_[cell];
    }
    return cell;
  }

  std::vector<int> links_;
};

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
