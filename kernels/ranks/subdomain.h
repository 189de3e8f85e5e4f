#pragma once

#include "kernels/ranks/partition.h"

namespace sim {

class Ranks;

/// One rank's share of a grid. Its arrays hold its own cells, and a halo of its neighbours' across each cut.
///
/// A solver takes those arrays for a small grid with walls. What it computes beside a false wall is wrong, but the
/// error creeps in by only a stencil's reach a step, and an exchange renews the halo before it comes to the own cells.
class Subdomain {
 public:
  /// The whole grid, for one rank.
  explicit Subdomain(const Grid& grid) : Subdomain(grid, Partition(grid), 0, nullptr) {}
  /// Borrows the ranks. Without any it stands for the largest share, in estimates of memory.
  Subdomain(const Grid& grid, Partition partition, int halo, Ranks* ranks);

  [[nodiscard]] const Grid& whole() const { return whole_; }
  [[nodiscard]] const Partition& partition() const { return partition_; }
  [[nodiscard]] int halo() const { return halo_; }
  [[nodiscard]] bool is_split() const { return partition_.is_cut(); }
  /// Only if it is split.
  [[nodiscard]] Ranks& ranks() const { return *ranks_; }
  [[nodiscard]] int rank() const { return rank_; }

  // These are in the whole grid's positions.
  [[nodiscard]] Cuboid own() const { return own_of(rank_); }
  [[nodiscard]] Cuboid own_of(int rank) const { return fitted(partition_.own(rank)); }
  [[nodiscard]] const Cuboid& held() const { return held_; }
  [[nodiscard]] Window window() const;

  /// What its arrays look like to a solver. Its origin means nothing.
  [[nodiscard]] Grid grid() const;
  /// The values in an array.
  [[nodiscard]] std::int64_t count() const { return held_.count(); }
  /// In an array's positions: the own cells and `depth` more across each cut, or fewer if it is negative.
  [[nodiscard]] Cuboid within(int depth) const;
  [[nodiscard]] Portion own_portion() const { return {held_.sides, within(0)}; }
  /// Whether its arrays reach that side of the whole grid, and end there.
  [[nodiscard]] bool ends_at(int side) const;
  /// Where the `index`th value of an array lies in the whole field.
  [[nodiscard]] std::int64_t index_in_whole(std::int64_t index) const;

  /// The same share of a grid that has, along each axis, the same cells, their faces, or just one that all ranks hold.
  [[nodiscard]] Subdomain on(const Grid& other) const;

 private:
  [[nodiscard]] Cuboid fitted(Cuboid cells) const;

  Grid whole_;
  Partition partition_;
  int halo_;
  Ranks* ranks_;
  int rank_;
  Cuboid held_;
};

}  // namespace sim
