#pragma once

#include <array>
#include <optional>
#include <vector>

#include "kernels/field/cuboid.h"

namespace sim {

/// Where a method lets a grid be cut: along each axis, at the multiples of a number, or nowhere if that is 0.
using CutsAllowed = Extent;

/// The most blocks that each axis can have.
Extent most_blocks(const Grid& grid, const CutsAllowed& allowed);

/// So many blocks in all, as slabs, pencils or boxes, whichever gives a block the least surface towards others.
/// Of equals, it takes those with the longest rows. Nothing if the grid is too small.
std::optional<Extent> blocks_of_least_surface(const Grid& grid, int count, const CutsAllowed& allowed);

/// A grid cut into a block for each rank, with x varying fastest.
class Partition {
 public:
  /// The blocks are as equal as the cuts allow.
  explicit Partition(const Grid& grid, const Extent& blocks = {1, 1, 1}, const CutsAllowed& allowed = {});

  [[nodiscard]] Extent cells() const { return {edges_[0].back(), edges_[1].back(), edges_[2].back()}; }
  [[nodiscard]] const std::array<bool, 3>& periodic() const { return periodic_; }
  [[nodiscard]] int ranks() const { return blocks(0) * blocks(1) * blocks(2); }
  [[nodiscard]] bool is_cut(int axis) const { return edges_.at(axis)[1] < edges_.at(axis).back(); }
  [[nodiscard]] bool is_cut() const { return is_cut(0) || is_cut(1) || is_cut(2); }
  /// Whether no cut of the axis parts two cells 2i and 2i + 1.
  [[nodiscard]] bool keeps_pairs(int axis) const;
  /// Whether a periodic axis is cut that has an odd number of cells, so that two of one colour meet at its ends.
  [[nodiscard]] bool cuts_an_odd_ring() const;

  /// Empty for a rank that has been left idle.
  [[nodiscard]] Cuboid own(int rank) const;
  /// That with `depth` more cells across each cut, up to any wall. It may pass the ends of a periodic axis.
  [[nodiscard]] Cuboid around(int rank, int depth) const;
  /// The rank that owns a position, which may lie past the ends of a periodic axis.
  [[nodiscard]] int owner_of(const Extent& position) const;
  /// The one that has the most cells around().
  [[nodiscard]] int largest(int depth) const;

  /// For the grid whose cells are the pairs along each axis with a `shift` of 1. It must keep those pairs.
  [[nodiscard]] Partition halved(const Extent& shift) const;
  /// Moves the cuts so that it keeps pairs, and joins neighbours until no block is thinner than `least_side`.
  [[nodiscard]] Partition regrouped(int least_side) const;

 private:
  [[nodiscard]] int blocks(int axis) const { return static_cast<int>(edges_.at(axis).size()) - 1; }

  std::array<bool, 3> periodic_;
  std::array<std::vector<int>, 3> edges_;  // by axis: where each block starts, and the end
};

/// The rest of a cuboid, in up to six pieces.
std::vector<Cuboid> without(Cuboid outer, const Cuboid& inner);

}  // namespace sim
