#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/mesh/mesh.h"

namespace sim::mesh {

/// One of a cell's faces.
struct CellFace {
  int cell;
  int face;
};

/// Where a mesh ends.
struct Boundary {
  static constexpr int kInside = -1;

  std::vector<CellFace> faces;
  /// For each face of each group: its index among those, or kInside if it lies between two cells.
  std::vector<std::vector<int>> of_groups;
};

/// Also checks all of the mesh. It refuses, by the element's number: a corner that is no point, a point that is not
/// finite, a cell that is degenerate or tangled, cells that overlap at a face, and a group's face that no cell has.
Boundary find_boundary(const Mesh& mesh);

/// The indices of a group's faces among the boundary's. Refuses a group that has none, or one inside; `path` names the
/// field that gave it.
const std::vector<int>& faces_on_boundary(const Boundary& boundary, std::size_t group, const std::string& name,
                                          const std::string& path);

struct InnerFace {
  CellFace owner;  ///< the lower of its two cells
  int other;
};

struct Topology {
  Boundary boundary;
  std::vector<InnerFace> inner;
};

/// The same, and the faces between cells.
Topology find_topology(const Mesh& mesh);

}  // namespace sim::mesh
