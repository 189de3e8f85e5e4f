#pragma once

#include <array>
#include <vector>

#include "kernels/mesh/cell.h"

namespace sim::mesh {

/// The median dual: around each point, a volume bounded by the middles of its edges, faces and cells.
struct Dual {
  std::vector<std::array<int, 2>> edges;  ///< ascending, and each from its lower point
  std::vector<Point> areas;               ///< of the dual face across each edge, towards its second point
  std::vector<double> volumes;            ///< by point; 0 for one that is in no cell
};

/// Of a mesh that find_boundary() has passed.
Dual median_dual(const Mesh& mesh);

/// The part of a face's area_of() that closes the dual volume of one of its corners.
Point area_at_corner(const Mesh& mesh, const Face& face, int place);

}  // namespace sim::mesh
