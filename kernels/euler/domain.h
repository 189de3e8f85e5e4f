#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "kernels/euler/problem.h"
#include "kernels/mesh/dual.h"

namespace sim::euler {

/// As Border, for any gas.
struct BorderAreas {
  int point;
  mesh::Point wall{};
  mesh::Point open{};
  mesh::Point loaded{};
  std::array<mesh::Point, 3> blocked{};
};

/// A problem's geometry on the host, in the user's numbering.
struct Domain {
  int dimensions = 0;
  std::vector<mesh::Point> points{};
  mesh::Dual dual{};
  std::vector<BorderAreas> borders{};
  std::optional<std::string> warning{};
};

/// Refuses a mesh that is not sound, and boundary conditions that do not fit it.
Domain make_domain(const Problem& problem, const ArrayOpener& open_array);

/// "point 12, where x = 0.5, y = 3.5".
std::string name_point(const std::vector<mesh::Point>& points, int dimensions, int index);

}  // namespace sim::euler
