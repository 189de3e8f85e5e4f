#include "kernels/ranks/subdomain.h"

#include <utility>

#include "kernels/ranks/ranks.h"

namespace sim {

Subdomain::Subdomain(const Grid& grid, Partition partition, int halo, Ranks* ranks)
    : whole_(grid),
      partition_(std::move(partition)),
      halo_(partition_.is_cut() ? halo : 0),
      ranks_(ranks),
      rank_(ranks == nullptr ? partition_.largest(halo) : ranks->rank()),
      held_(partition_.around(rank_, halo)) {}

Window Subdomain::window() const {
  Window window{held_, whole_.cells};
  for (int axis = 0; axis < 3; ++axis) {
    if (partition_.is_cut(axis) && partition_.periodic().at(axis)) window.period.at(axis) = partition_.cells().at(axis);
  }
  return window;
}

Grid Subdomain::grid() const {
  Grid local = whole_;
  local.cells = held_.sides;
  for (int axis = 0; axis < 3; ++axis) local.periodic.at(axis) = local.periodic.at(axis) && !partition_.is_cut(axis);
  return local;
}

Cuboid Subdomain::within(int depth) const {
  const Cuboid all{{}, held_.sides};
  Cuboid part = own().seen_from(held_.first);
  for (int axis = 0; axis < 3; ++axis) {
    const int begin = part.first.at(axis);
    const int end = part.end(axis);
    part = part.with(axis, begin > 0 ? begin - depth : begin, end < all.end(axis) ? end + depth : end);
  }
  return part.overlap(all);
}

bool Subdomain::ends_at(int side) const {
  const int axis = side / 2;
  if (partition_.is_cut(axis) && whole_.periodic.at(axis)) return false;
  return side % 2 == 0 ? held_.first.at(axis) == 0 : held_.end(axis) == whole_.cells.at(axis);
}

std::int64_t Subdomain::index_in_whole(std::int64_t index) const {
  return Cuboid{{}, whole_.cells}.index_of(held_.position(index));
}

Subdomain Subdomain::on(const Grid& other) const {
  Subdomain share = *this;
  share.whole_ = other;
  share.held_ = partition_.around(rank_, halo_);
  for (int axis = 0; axis < 3; ++axis) {
    const int faces = other.cells.at(axis) - partition_.cells().at(axis);
    const Cuboid& held = share.held_;
    share.held_ = faces < 0 ? held.with(axis, 0, 1) : held.with(axis, held.first.at(axis), held.end(axis) + faces);
  }
  return share;
}

// The last block also owns the last face.
Cuboid Subdomain::fitted(Cuboid cells) const {
  for (int axis = 0; axis < 3; ++axis) {
    const int count = partition_.cells().at(axis);
    if (whole_.cells.at(axis) < count) {
      cells = cells.with(axis, 0, 1);
    } else if (cells.end(axis) == count) {
      cells = cells.with(axis, cells.first.at(axis), whole_.cells.at(axis));
    }
  }
  return cells;
}

}  // namespace sim
