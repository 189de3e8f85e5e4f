#pragma once

#include <array>
#include <span>

#include "kernels/mesh/cell.h"

namespace sim::mesh {

/// A face of a slip wall, seen from one of its corners.
struct WallCorner {
  Face face;
  int place;

  [[nodiscard]] int point() const { return face[place]; }
};

/// The directions in which a fluid at a point cannot move, given all its corners: orthonormal, and then zeros.
///
/// Faces share one mean normal, unless they meet in a hollow corner, such as that of a wing and its plane of symmetry.
/// So the fluid still flows around a sharp edge.
std::array<Point, 3> blocked_directions(const Mesh& mesh, std::span<const WallCorner> corners);

}  // namespace sim::mesh
