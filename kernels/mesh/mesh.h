#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace sim::mesh {

/// Of a mesh's points, of its cells, and of the faces of all its groups.
constexpr std::int64_t kMaxCount = 100'000'000;
constexpr int kMaxGroups = 10'000;
constexpr std::size_t kMaxGroupNameBytes = 256;
constexpr int kMaxCorners = 8;

/// In 2D, z is 0.
using Point = std::array<double, 3>;

/// Indices of points.
using Corners = std::span<const int>;

/// A list of cells or of faces.
class Elements {
 public:
  void add(Corners corners) {
    corners_.insert(corners_.end(), corners.begin(), corners.end());
    starts_.push_back(static_cast<int>(corners_.size()));
  }

  [[nodiscard]] int size() const { return static_cast<int>(starts_.size()) - 1; }
  [[nodiscard]] Corners operator[](int index) const {
    return Corners(corners_).subspan(starts_[index], starts_[index + 1] - starts_[index]);
  }
  bool operator==(const Elements&) const = default;

 private:
  std::vector<int> corners_;
  std::vector<int> starts_{0};
};

/// Faces of cells: lines in 2D, and triangles or quadrilaterals in 3D. A face may be in several groups.
struct Group {
  std::string name;
  Elements faces{};
  std::vector<std::int64_t> face_numbers{};  ///< see Mesh::cell_numbers
};

/// A cell's number of corners gives its shape: 3 or 4 in 2D, and 4 (tetrahedron), 5 (pyramid), 6 (prism) or 8 in 3D.
/// They are in the order of Gmsh and VTK, or its mirror image. A point may be in no cell.
struct Mesh {
  int dimensions = 0;
  std::vector<Point> points{};
  Elements cells{};
  std::vector<Group> groups{};
  std::vector<std::int64_t> cell_numbers{};  ///< what its file calls each, for messages; if empty, its index
};

}  // namespace sim::mesh
