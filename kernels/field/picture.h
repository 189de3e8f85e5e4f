#pragma once

#include <cstdint>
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
};

/// Draws a finite 2D field with y upward, from its least value to its greatest, in one pass and bounded memory.
/// `cell_aspect` is dy / dx: the picture has the box's proportions, up to 16:1. Small grids are magnified, and the
/// cells of large ones averaged.
Picture draw_field(ArraySource& field, double cell_aspect);

void write_png(const fs::path& path, const Picture& picture);

}  // namespace sim
