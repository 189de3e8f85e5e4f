#pragma once

// Pictures of sound 2D meshes.

#include <array>
#include <string>
#include <vector>

#include "kernels/field/picture.h"
#include "kernels/mesh/mesh.h"

namespace sim::mesh {

/// A rectangle, by its corners' x and y.
struct Window {
  std::array<double, 2> low;
  std::array<double, 2> high;
};

/// Those groups and their surroundings, within the box of the cells. All of that box if they have no faces.
Window window_around(const Mesh& mesh, const std::vector<std::string>& groups);

/// Draws a field of shape (points), or the magnitude of one of shape (points, k), interpolated linearly.
///
/// The picture has y upward and the window's proportions, up to 16:1. Its colours run from the least value in view to
/// the greatest, and it has gaps where there is no cell.
Picture draw_points(const Mesh& mesh, ArraySource& field, const Window& window, int most_side = kMaxPictureSide);

/// The same for a field by cell, with each cell in one colour.
Picture draw_cells(const Mesh& mesh, ArraySource& field, const Window& window, int most_side = kMaxPictureSide);

}  // namespace sim::mesh
