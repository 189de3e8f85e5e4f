#pragma once

// What a problem's mesh and coefficient fix for the whole run, on the host, in the user's numbering.

#include <array>
#include <span>
#include <string>
#include <vector>

#include "kernels/mesh/volumes.h"
#include "kernels/transport/problem.h"

namespace sim::transport {

using mesh::Point;

/// Between two cells, conductance * (rise - gradient . skew) diffuses into the first, where `rise` is by how much phi
/// is higher in the second. That is exact for a phi that is linear in each material.
struct InnerFace {
  double conductance;
  Point skew;                    ///< the part of the line between the centroids that runs along the face
  std::array<Point, 2> reaches;  ///< from each centroid to the face's
};

/// A cell's least-squares gradient is the sum of weight * rise over its faces.
using Weights = std::array<Point, 2>;

/// A face of the boundary. Its rise is to a fixed value, or else what a given flux implies.
struct Side {
  bool fixed = false;
  double conductance = 0;
  double area = 0;
  double resistance = 0;  ///< the rise for a unit of flux
  Point skew{};
  Point reach{};
  Point weight{};
};

struct Domain {
  static constexpr int kNoCondition = -1;

  mesh::Mesh mesh;
  mesh::Boundary boundary;
  mesh::Volumes volumes;
  std::vector<InnerFace> faces{};
  std::vector<Weights> weights{};  ///< by inner face
  std::vector<Side> sides{};
  std::vector<int> condition_of{};    ///< by side: an index into the problem's
  std::vector<double> absorptions{};  ///< by cell, times its size
  bool orthogonal = true;             ///< whether no face has a skew beyond rounding

  [[nodiscard]] int cells() const { return mesh.cells.size(); }
  [[nodiscard]] int cell_of(std::size_t side) const { return boundary.faces[side].cell; }
};

/// Refuses a mesh that is not sound, and conditions or coefficients that do not fit it.
Domain make_domain(const Problem& problem, const ArrayOpener& open_array);

std::int64_t most_inner_faces(const mesh::Outline& outline);

/// An input at those points and that time. Refuses values that are not finite, too large to square, or below `least`.
std::vector<double> read_input(const InputField& input, const Domain& domain, std::span<const Point> points,
                               const ArrayOpener& open_array, double time = 0, double least = -HUGE_VAL);

}  // namespace sim::transport
