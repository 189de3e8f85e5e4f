#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "kernels/core/file.h"
#include "kernels/field/array.h"

namespace sim {

constexpr int kMaxPictureSide = 2048;

/// Levels of the colour map, row by row from the top.
struct Picture {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> levels;
  bool has_gaps = false;  ///< if so, level 0 is white, for where there is nothing
  int least_level = 0;    ///< that of the least value; the greatest has the last level
  double least = 0;       ///< NaN if what is shown is not finite
  double greatest = 0;
};

/// Draws a finite field from its least value to its greatest, in bounded memory. `spacing` is along x, y and z.
///
/// In 2D, y is upward and the picture has the box's proportions, up to 16:1. Small grids are magnified, and the cells
/// of large ones averaged. Of a 3D field it draws the middle slice across z, and of a 1D field the graph.
/// Axes of one cell are left out.
Picture draw_field(ArraySource& field, const std::array<double, 3>& spacing, int most_side = kMaxPictureSide);

std::string as_png(const Picture& picture);
void write_png(const fs::path& path, const Picture& picture);

}  // namespace sim
