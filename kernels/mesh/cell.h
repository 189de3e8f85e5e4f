#pragma once

#include <array>
#include <span>
#include <string>

#include "kernels/mesh/mesh.h"

namespace sim::mesh {

/// The corners of one face, or their places among a cell's.
struct Face {
  int count = 0;
  std::array<int, 4> corners{};

  [[nodiscard]] Corners span() const { return Corners(corners).first(count); }
  /// Counting on around the face.
  [[nodiscard]] int operator[](int place) const { return corners[place % count]; }
};

struct CellShape {
  const char* name;
  /// In a cell of positive volume, each is anticlockwise from outside; in 2D, each has the cell on its left.
  std::span<const Face> faces;
  std::array<int, kMaxCorners> mirrored;  ///< the order of corners that changes the volume's sign
};

/// Null if there is no such cell.
const CellShape* shape_of(int dimensions, std::size_t corners);

/// A cell of a mesh, whose corners must be points of it, and as many as a shape has. Borrows the mesh.
class Cell {
 public:
  Cell(const Mesh& mesh, int index);

  [[nodiscard]] const CellShape& shape() const { return *shape_; }
  /// Mirrored if need be, so that the volume is positive.
  [[nodiscard]] Corners corners() const { return Corners(corners_).first(count_); }
  [[nodiscard]] int face_count() const { return static_cast<int>(shape_->faces.size()); }
  /// Its points, in the order that faces outward.
  [[nodiscard]] Face face(int index) const;
  /// The mean of its corners.
  [[nodiscard]] const Point& centre() const { return centre_; }
  /// Of the cone from its centre to a face.
  [[nodiscard]] double volume_under(int face) const;
  [[nodiscard]] double volume() const;

 private:
  const Mesh* mesh_;
  const CellShape* shape_;
  std::size_t count_;
  std::array<int, kMaxCorners> corners_{};
  Point centre_;
};

Point centre_of(const Mesh& mesh, Corners corners);

/// The normal on its outer side, as long as the face is large.
Point area_of(const Mesh& mesh, const Face& face);

/// "x = 0.5, y = 3.5".
std::string format_point(const Point& point, int dimensions);

}  // namespace sim::mesh
