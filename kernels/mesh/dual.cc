#include "kernels/mesh/dual.h"

#include <algorithm>
#include <numeric>

#include "kernels/core/pulse.h"
#include "kernels/mesh/vectors.h"

namespace sim::mesh {
namespace {

int sides_of(const Face& face) { return face.count == 2 ? 1 : face.count; }

// Once for each cell that an edge is in.
template <class Visit>
void for_each_cell_edge(const Mesh& mesh, const Visit& visit) {
  for (int cell = 0; cell < mesh.cells.size(); ++cell) {
    const Corners corners = mesh.cells[cell];
    for (const Face& face : shape_of(mesh.dimensions, corners.size())->faces) {
      for (int side = 0; side < sides_of(face); ++side) {
        const int from = corners[face[side]];
        const int to = corners[face[side + 1]];
        if (from < to || mesh.dimensions == 2) visit(std::min(from, to), std::max(from, to));
      }
    }
  }
}

class EdgeIndex {
 public:
  explicit EdgeIndex(const Mesh& mesh) : starts_(mesh.points.size() + 2) {
    for_each_cell_edge(mesh, [&](int low, int /*high*/) { ++starts_[low + 2]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    std::vector<int> highs(starts_.back());
    for_each_cell_edge(mesh, [&](int low, int high) { highs[starts_[low + 1]++] = high; });
    for (int low = 0; low < std::ssize(mesh.points); ++low) {
      const std::span<int> own = std::span(highs).subspan(starts_[low], starts_[low + 1] - starts_[low]);
      starts_[low] = static_cast<int>(edges_.size());
      std::ranges::sort(own);
      for (const int high : std::span(own.begin(), std::ranges::unique(own).begin())) edges_.push_back({low, high});
    }
    starts_[mesh.points.size()] = static_cast<int>(edges_.size());
  }

  [[nodiscard]] std::size_t size() const { return edges_.size(); }
  [[nodiscard]] std::vector<std::array<int, 2>> take() { return std::move(edges_); }

  [[nodiscard]] std::size_t find(int low, int high) const {
    const auto is_before = [high](const std::array<int, 2>& edge) { return edge[1] < high; };
    return std::partition_point(edges_.begin() + starts_[low], edges_.begin() + starts_[low + 1], is_before) -
           edges_.begin();
  }

 private:
  std::vector<int> starts_;
  std::vector<std::array<int, 2>> edges_;
};

void add_cell(const Mesh& mesh, const Cell& cell, const EdgeIndex& edges, Dual& dual) {
  for (int index = 0; index < cell.face_count(); ++index) {
    const Face face = cell.face(index);
    const Point face_centre = centre_of(mesh, face.span());
    for (int side = 0; side < sides_of(face); ++side) {
      const int from = face[side];
      const int to = face[side + 1];
      const Point middle = 0.5 * (mesh.points[from] + mesh.points[to]);
      const Point area = cross(cell.centre() - middle, face.count == 2 ? Point{0, 0, 1} : 0.5 * (face_centre - middle));
      dual.areas[edges.find(std::min(from, to), std::max(from, to))] += (from < to ? 1 : -1) * area;
      const double cone = dot(area, middle - mesh.points[from]) / mesh.dimensions;
      dual.volumes[from] += cone;
      dual.volumes[to] += cone;
    }
  }
}

}  // namespace

Dual median_dual(const Mesh& mesh) {
  EdgeIndex edges(mesh);
  Dual dual{{}, std::vector<Point>(edges.size()), std::vector<double>(mesh.points.size())};
  for (int index = 0; index < mesh.cells.size(); ++index) {
    add_cell(mesh, Cell(mesh, index), edges, dual);
    show_life();
  }
  dual.edges = edges.take();
  return dual;
}

Point area_at_corner(const Mesh& mesh, const Face& face, int place) {
  if (face.count == 2) return 0.5 * area_of(mesh, face);
  return 0.25 * cross(centre_of(mesh, face.span()) - mesh.points[face[place]],
                      mesh.points[face[place + face.count - 1]] - mesh.points[face[place + 1]]);
}

}  // namespace sim::mesh
