#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "kernels/mesh/cell.h"
#include "kernels/mesh/topology.h"

namespace sim::mesh {

/// A mesh's cells as finite volumes.
struct Volumes {
  std::vector<Point> centroids;
  std::vector<double> sizes;
  std::vector<std::array<int, 2>> pairs;  ///< the cells of each inner face: the lower first, and ascending in that

  // By face: the inner ones, which look towards their second cell, and then those of the boundary, which look out.
  std::vector<Face> faces;
  std::vector<Point> areas;
  std::vector<Point> middles;
};

Volumes finite_volumes(const Mesh& mesh, const Topology& topology);

/// Adds to each face's flow that of a velocity along one axis, by Gauss's rule of fifth order.
void add_flows(const Mesh& mesh, std::span<const Face> faces, int axis,
               const std::function<std::vector<double>(std::span<const Point>)>& speeds_at, std::span<double> flows);

}  // namespace sim::mesh
