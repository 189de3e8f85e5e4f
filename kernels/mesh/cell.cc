#include "kernels/mesh/cell.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/mesh/vectors.h"

namespace sim::mesh {
namespace {

constexpr std::array<Face, 3> kTriangleFaces{{{2, {0, 1}}, {2, {1, 2}}, {2, {2, 0}}}};
constexpr std::array<Face, 4> kQuadrilateralFaces{{{2, {0, 1}}, {2, {1, 2}}, {2, {2, 3}}, {2, {3, 0}}}};
constexpr std::array<Face, 4> kTetrahedronFaces{{{3, {0, 2, 1}}, {3, {0, 1, 3}}, {3, {1, 2, 3}}, {3, {2, 0, 3}}}};
constexpr std::array<Face, 5> kPyramidFaces{
    {{4, {0, 3, 2, 1}}, {3, {0, 1, 4}}, {3, {1, 2, 4}}, {3, {2, 3, 4}}, {3, {3, 0, 4}}}};
constexpr std::array<Face, 5> kPrismFaces{
    {{3, {0, 2, 1}}, {3, {3, 4, 5}}, {4, {0, 1, 4, 3}}, {4, {1, 2, 5, 4}}, {4, {2, 0, 3, 5}}}};
constexpr std::array<Face, 6> kHexahedronFaces{
    {{4, {0, 3, 2, 1}}, {4, {4, 5, 6, 7}}, {4, {0, 1, 5, 4}}, {4, {1, 2, 6, 5}}, {4, {2, 3, 7, 6}}, {4, {3, 0, 4, 7}}}};

constexpr CellShape kTriangleShape{"triangle", kTriangleFaces, {0, 2, 1}};
constexpr CellShape kQuadrilateralShape{"quadrilateral", kQuadrilateralFaces, {0, 3, 2, 1}};
constexpr CellShape kTetrahedronShape{"tetrahedron", kTetrahedronFaces, {0, 2, 1, 3}};
constexpr CellShape kPyramidShape{"pyramid", kPyramidFaces, {0, 3, 2, 1, 4}};
constexpr CellShape kPrismShape{"prism", kPrismFaces, {0, 2, 1, 3, 5, 4}};
constexpr CellShape kHexahedronShape{"hexahedron", kHexahedronFaces, {0, 3, 2, 1, 4, 7, 6, 5}};

}  // namespace

const CellShape* shape_of(int dimensions, std::size_t corners) {
  switch (corners) {
    case 3: return dimensions == 2 ? &kTriangleShape : nullptr;
    case 4: return dimensions == 2 ? &kQuadrilateralShape : &kTetrahedronShape;
    case 5: return dimensions == 3 ? &kPyramidShape : nullptr;
    case 6: return dimensions == 3 ? &kPrismShape : nullptr;
    case 8: return dimensions == 3 ? &kHexahedronShape : nullptr;
    default: return nullptr;
  }
}

Cell::Cell(const Mesh& mesh, int index)
    : mesh_(&mesh),
      shape_(shape_of(mesh.dimensions, mesh.cells[index].size())),
      count_(mesh.cells[index].size()),
      centre_(centre_of(mesh, mesh.cells[index])) {
  const Corners given = mesh.cells[index];
  std::ranges::copy(given, corners_.begin());
  if (volume() >= 0) return;
  for (std::size_t place = 0; place < count_; ++place) corners_[place] = given[shape_->mirrored[place]];
}

Face Cell::face(int index) const {
  Face face = shape_->faces[index];
  for (int place = 0; place < face.count; ++place) face.corners[place] = corners_[face.corners[place]];
  return face;
}

double Cell::volume_under(int face) const {
  const Face base = this->face(face);
  return dot(area_of(*mesh_, base), centre_of(*mesh_, base.span()) - centre_) / mesh_->dimensions;
}

double Cell::volume() const {
  double total = 0;
  for (int index = 0; index < face_count(); ++index) total += volume_under(index);
  return total;
}

Point centre_of(const Mesh& mesh, Corners corners) {
  Point sum{};
  for (const int corner : corners) sum += mesh.points[corner];
  return (1.0 / static_cast<double>(corners.size())) * sum;
}

Point area_of(const Mesh& mesh, const Face& face) {
  const auto at = [&](int place) -> const Point& { return mesh.points[face.corners[place]]; };
  if (face.count == 2) return cross(at(1) - at(0), {0, 0, 1});
  return 0.5 * cross(at(2) - at(0), at(face.count - 1) - at(1));
}

std::string format_point(const Point& point, int dimensions) {
  return fmt::format("x = {:g}, y = {:g}{}", point[0], point[1],
                     dimensions == 3 ? fmt::format(", z = {:g}", point[2]) : "");
}

}  // namespace sim::mesh
