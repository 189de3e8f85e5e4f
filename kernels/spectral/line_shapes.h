#pragma once

#include <string>
#include <vector>

#include "kernels/field/grid.h"

namespace sim::spectral {

/// How a block of threads holds lines along one axis. All shapes give the same bits.
struct LineShape {
  Extent cells;
  Precision precision;
  int axis;
  int points;  ///< complex ones, a thread
  int lines;   ///< a block; along x, a line is two rows

  [[nodiscard]] std::string name() const;
  [[nodiscard]] int threads() const { return cells.at(axis) / points * lines; }
  [[nodiscard]] int shared_bytes() const;
  [[nodiscard]] std::int64_t blocks() const;
  /// How many should share a multiprocessor, which sets the registers that a thread may have.
  [[nodiscard]] int blocks_at_once() const;
};

/// Those that fit a block's shared memory, with the default first. None, if the grid needs the library's transforms:
/// it must be a periodic plane or box, whose sides are powers of two from 16 up.
std::vector<LineShape> line_shapes(const Grid& grid, Precision precision, int axis, int shared_bytes);

}  // namespace sim::spectral
