#include "kernels/mesh/walls.h"

#include <map>
#include <vector>

#include "kernels/core/components.h"
#include "kernels/mesh/dual.h"
#include "kernels/mesh/vectors.h"

namespace sim::mesh {
namespace {

constexpr double kCosineOfACorner = 0.6;  // a turn of 53 degrees, which no regular polygon has
constexpr double kLeastNewShare = 0.3;    // of a normal, outside the directions that are blocked already
constexpr double kRounding = 1e-9;

bool is_hollow(const Mesh& mesh, const WallCorner& a, const WallCorner& b) {
  const Point first = area_at_corner(mesh, a.face, a.place);
  const Point second = area_at_corner(mesh, b.face, b.place);
  const Point along_second = centre_of(mesh, b.face.span()) - mesh.points[b.point()];
  return dot(first, second) < kCosineOfACorner * length(first) * length(second) &&
         dot(first, along_second) < -kRounding * length(first) * length(along_second);
}

// Around the point, the next face has the side behind it that this one has ahead. In 2D, each of two follows the other.
int side_ahead(const WallCorner& corner) {
  return corner.face.count == 2 ? corner.place : corner.face[corner.place + 1];
}

int side_behind(const WallCorner& corner) {
  return corner.face.count == 2 ? 1 - corner.place : corner.face[corner.place + corner.face.count - 1];
}

// For each corner, the number of its patch of the wall.
std::vector<int> patches_of(const Mesh& mesh, std::span<const WallCorner> corners) {
  Components patches(std::ssize(corners));
  std::map<int, int> by_side;
  for (int index = 0; index < std::ssize(corners); ++index) by_side[side_behind(corners[index])] = index;
  for (int index = 0; index < std::ssize(corners); ++index) {
    const auto next = by_side.find(side_ahead(corners[index]));
    if (next != by_side.end() && !is_hollow(mesh, corners[index], corners[next->second]))
      patches.join(index, next->second);
  }
  return std::move(patches).labels();
}

}  // namespace

std::array<Point, 3> blocked_directions(const Mesh& mesh, std::span<const WallCorner> corners) {
  std::vector<Point> patches(corners.size());
  double surface = 0;
  for (std::size_t index = 0; const int patch : patches_of(mesh, corners)) {
    const Point area = area_at_corner(mesh, corners[index].face, corners[index].place);
    patches[patch] += area;
    surface += length(area);
    ++index;
  }
  std::array<Point, 3> directions{};
  for (int count = 0; const Point& area : patches) {
    Point rest = area;
    for (const Point& known : directions) rest = rest - dot(rest, known) * known;
    // At the edge of a plate with no thickness, the sides cancel, and what rounding leaves is no direction.
    if (length(rest) > kLeastNewShare * length(area) + kRounding * surface)
      directions.at(count++) = 1 / length(rest) * rest;
  }
  return directions;
}

}  // namespace sim::mesh
