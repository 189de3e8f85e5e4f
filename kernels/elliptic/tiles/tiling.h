#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "kernels/elliptic/medium.h"
#include "kernels/ranks/exchange.h"

namespace sim::elliptic::tiles {

/// A cycle smooths in so many launches, each of which reaches half a tile.
constexpr int kLaunches = 8;

/// How a cell is interpolated along one axis: from its own tile, and from the one before (-1) or after (1).
struct Blend {
  int direction;
  double own;
  double other;
  int own_tile;  ///< these two are among those that the rank holds
  int other_tile;

  /// The weight of the tile that is `offset` from its own.
  [[nodiscard]] SIM_INLINE double weight(int offset) const {
    if (offset == 0) return own;
    return offset == direction ? other : 0;
  }
};

/// Tiles of `side` cells from the low corner on; the last may be narrower.
struct Tiling {
  Extent cells;  ///< of the arrays
  Cuboid own;    ///< within those; its tiles count from 0
  int side;
  std::array<const Blend*, 2> blends;

  [[nodiscard]] SIM_INLINE Extent tiles() const {
    return {divide_up(own.sides[0], side), divide_up(own.sides[1], side), 1};
  }
  [[nodiscard]] SIM_INLINE int begin_of(int axis, int tile) const { return own.first[axis] + tile * side; }
  [[nodiscard]] SIM_INLINE int end_of(int axis, int tile) const {
    return std::min(begin_of(axis, tile + 1), own.end(axis));
  }
};

/// Which tiles each rank has. Rank 0 solves the coarse problem, over all of them. Borrows the subdomain.
class TileShares {
 public:
  TileShares(const Subdomain& domain, int side) : domain_(domain), side_(side) {}

  [[nodiscard]] Extent all() const;
  /// Those that this rank's arrays are interpolated from.
  [[nodiscard]] Cuboid held() const { return held_by(domain_.rank()); }
  /// For each index of its arrays. The medium is the whole one.
  [[nodiscard]] std::vector<Blend> blends(const Medium& medium, int axis) const;

  /// Of so many values for each own tile, to rank 0.
  [[nodiscard]] Exchange gathering(int values) const;
  /// From rank 0, to held().
  [[nodiscard]] Exchange scattering() const;

 private:
  [[nodiscard]] Cuboid owned_by(int rank) const;
  [[nodiscard]] Cuboid held_by(int rank) const;
  [[nodiscard]] int tile_at(int axis, int position) const;

  const Subdomain& domain_;
  int side_;
};

}  // namespace sim::elliptic::tiles
