#pragma once

#include <vector>

#include "kernels/fft/slabs.h"
#include "kernels/ranks/exchange.h"

namespace sim::fft {

/// The exchanges of a SlabTransform. Between its two stages, a rank has its own planes of cells, transformed along all
/// axes but the last. They go to the ranks' shares of the modes in a few chunks.
class Transposition {
 public:
  struct Chunk {
    int first_plane;  ///< among the rank's
    int planes;       ///< may be 0
    Exchange exchange;
  };

  /// Borrows the slabs.
  Transposition(const Slabs& slabs, Precision precision);

  [[nodiscard]] std::vector<Chunk>& chunks() { return chunks_; }

  /// Brings the opposites of the share's modes with kx = 0 or Nyquist's, into an array that holds opposites().
  [[nodiscard]] Exchange& exchange_of_opposites() { return opposites_; }
  [[nodiscard]] Cuboid opposites() const { return opposites_for(slabs_.modes.rank()); }

  /// Brings the mirrors of all its modes along the axis where they are cut. Few problems need it, and its memory.
  [[nodiscard]] Exchange& exchange_of_mirrors();

 private:
  [[nodiscard]] Cuboid mirrors_for(int rank) const;
  [[nodiscard]] Cuboid opposites_for(int rank) const;
  [[nodiscard]] Exchange among_modes(Cuboid (Transposition::*need)(int) const) const;

  const Slabs& slabs_;
  Precision precision_;
  int last_axis_ = slabs_.cells.whole().dimensions - 1;
  std::vector<Chunk> chunks_;
  Exchange opposites_;
  std::optional<Exchange> mirrors_;
};

}  // namespace sim::fft
