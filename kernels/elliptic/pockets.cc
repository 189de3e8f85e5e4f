#include "kernels/elliptic/pockets.h"

#include <algorithm>
#include <map>
#include <set>

#include "kernels/core/components.h"
#include "kernels/device/sums.h"
#include "kernels/ranks/contacts.h"

namespace sim::elliptic {
namespace {

constexpr int kGround = -1;

bool is_within(const Cuboid& cuboid, const Extent& at) { return !cuboid.overlap({at, {1, 1, 1}}).empty(); }

// The halo is left out, by joining it to the ground and to nothing else.
void join_row(const Medium& medium, const Cuboid& own, int y, int z, Components& components) {
  const bool is_own_row = is_within(own, {own.first[0], y, z});
  for (int x = 0; x < medium.grid.cells[0]; ++x) {
    const Extent at{x, y, z};
    const std::int64_t cell = index_in(medium.grid.cells, x, y, z);
    const bool is_own = is_own_row && x >= own.first[0] && x < own.end(0);
    if (!is_own || medium.to_ground(at) > 0) components.join(cell, kGround);
    for (int axis = 0; is_own && axis < medium.grid.dimensions && medium.conductivity[cell] > 0; ++axis) {
      const std::int64_t other = medium.neighbour(at, axis, -1);
      const bool at_cut = at.at(axis) > 0 && at.at(axis) == own.first.at(axis);
      if (other >= 0 && !at_cut && medium.conductivity[other] > 0) components.join(cell, other);
    }
  }
}

// The own cells that conduct across a cut, each with the cell there.
std::vector<std::pair<std::int64_t, std::int64_t>> bridges_of(const Medium& medium, const Cuboid& own) {
  std::vector<std::pair<std::int64_t, std::int64_t>> bridges;
  for (int side = 0; side < 2 * medium.grid.dimensions; ++side) {
    const int axis = side / 2;
    if (medium.grid.periodic.at(axis)) continue;
    const int layer = side % 2 == 0 ? own.first.at(axis) : own.end(axis) - 1;
    const Cuboid face = own.with(axis, layer, layer + 1);
    for (std::int64_t index = 0; index < face.count(); ++index) {
      const std::int64_t cell = Cuboid{{}, medium.grid.cells}.index_of(face.position(index));
      const std::int64_t other = medium.neighbour(face.position(index), axis, side % 2 == 0 ? -1 : 1);
      if (other >= 0 && medium.conductivity[cell] > 0 && medium.conductivity[other] > 0)
        bridges.emplace_back(cell, other);
    }
  }
  return bridges;
}

}  // namespace

Pockets::Pockets(const Medium& medium, const Subdomain& domain) {
  Components components(medium.grid.cell_count());
  const Cuboid own = domain.within(0);
  for (int z = 0; z < medium.grid.cells[2]; ++z) {
    for (int y = 0; y < medium.grid.cells[1]; ++y) join_row(medium, own, y, z, components);
  }
  labels_ = std::move(components).labels();
  std::vector<std::int64_t> first_cells;
  for (std::int64_t cell = 0; cell < std::ssize(labels_); ++cell) {
    if (labels_[cell] != std::ssize(names_)) continue;
    first_cells.push_back(cell);
    names_.push_back(domain.index_in_whole(cell));
  }
  if (domain.is_split()) join_across_ranks(medium, domain);
  // A pocket is counted where its first cell is.
  for (std::size_t label = 0; const std::int64_t cell : first_cells) {
    if (names_[label++] != domain.index_in_whole(cell)) continue;
    empty_ = false;
    conducting_ += medium.conductivity[cell] > 0 ? 1 : 0;
  }
  if (ranks_ == nullptr) return;
  empty_ = ranks_->sum(empty_ ? 0 : 1) == 0;
  conducting_ = static_cast<int>(ranks_->sum(conducting_));
}

// Parts that touch take the least of their names, the ground's above all, until none changes.
void Pockets::join_across_ranks(const Medium& medium, const Subdomain& domain) {
  ranks_ = &domain.ranks();
  const Contacts contacts = contacts_of(domain);
  auto bridges = bridges_of(medium, domain.within(0));
  std::vector<std::int64_t> shown(labels_.size());
  for (std::int64_t changes = 1; changes > 0; changes = ranks_->sum(changes)) {
    for (const auto& [cell, other] : bridges) shown[cell] = labels_[cell] == kGround ? kGround : names_[labels_[cell]];
    share(*ranks_, contacts, shown);
    changes = 0;
    for (const auto& [cell, other] : bridges) {
      if (labels_[cell] == kGround || names_[labels_[cell]] <= shown[other]) continue;
      names_[labels_[cell]] = shown[other];
      ++changes;
    }
  }
  for (int& label : labels_) {
    if (label != kGround && names_[label] == kGround) label = kGround;
  }
  std::set<int> crossing;
  for (const auto& [cell, other] : bridges) crossing.insert(labels_[cell]);
  crossing_.assign(crossing.upper_bound(kGround), crossing.end());
}

void Pockets::add_other_ranks(std::vector<Load>& loads) const {
  std::vector<Load> own;
  own.reserve(crossing_.size());
  for (const int label : crossing_) own.push_back({names_[label], loads[label].sum, loads[label].cells});
  std::map<std::int64_t, Load> totals;
  for (const Load& part : ranks_->broadcast(ranks_->gather(std::move(own)))) {
    totals[part.name].sum += part.sum;
    totals[part.name].cells += part.cells;
  }
  for (const int label : crossing_) loads[label] = totals.at(names_[label]);
}

double Pockets::remove_means(std::span<double> values) const {
  std::vector<Load> loads(names_.size());
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    if (labels_[cell] == kGround) continue;
    loads[labels_[cell]].sum += values[cell];
    ++loads[labels_[cell]].cells;
  }
  if (ranks_ != nullptr) add_other_ranks(loads);
  double removed = 0;
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    if (labels_[cell] == kGround) continue;
    const double mean = static_cast<double>(loads[labels_[cell]].sum) / static_cast<double>(loads[labels_[cell]].cells);
    values[cell] -= mean;
    removed += mean * mean;
  }
  return ranks_ == nullptr ? removed : ranks_->total(Sums{removed, 0}).first;
}

}  // namespace sim::elliptic
