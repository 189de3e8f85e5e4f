#include "kernels/mesh/volumes.h"

#include <algorithm>
#include <numeric>

#include "kernels/core/pulse.h"
#include "kernels/mesh/vectors.h"

namespace sim::mesh {
namespace {

constexpr std::int64_t kWorthThreads = 4096;

// On [0, 1].
constexpr std::array kGaussPlaces = {0.11270166537925831, 0.5, 0.88729833462074169};
constexpr std::array kGaussWeights = {5.0 / 18, 8.0 / 18, 5.0 / 18};

Point centroid_of(const Mesh& mesh, const Face& face) {
  const Point mean = centre_of(mesh, face.span());
  if (face.count < 4) return mean;
  const Point area = area_of(mesh, face);
  Point moment{};
  for (int place = 0; place < face.count; ++place) {
    const Point from = mesh.points[face[place]] - mean;
    const Point to = mesh.points[face[place + 1]] - mean;
    moment += dot(cross(from, to), area) * (from + to);
  }
  return mean + (1 / (6 * dot(area, area))) * moment;
}

Point centroid_of(const Mesh& mesh, const Cell& cell) {
  Point moment{};
  for (int face = 0; face < cell.face_count(); ++face)
    moment += cell.volume_under(face) * (centroid_of(mesh, cell.face(face)) - cell.centre());
  return cell.centre() + (mesh.dimensions / (mesh.dimensions + 1.0) / cell.volume()) * moment;
}

std::vector<InnerFace> sorted_by_cell(const std::vector<InnerFace>& faces, int cells) {
  std::vector<int> starts(cells + 1);
  for (const InnerFace& face : faces) ++starts[face.owner.cell + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<InnerFace> sorted(faces.size());
  for (const InnerFace& face : faces) sorted[starts[face.owner.cell]++] = face;
  return sorted;
}

struct Patch {
  Point point;
  Point area;
};

// A face is bilinear in s and t. A triangle has its last corner twice, and a line ignores t.
Patch patch_of(const Mesh& mesh, const Face& face, double s, double t) {
  const auto at = [&](int place) -> const Point& { return mesh.points[face.corners[std::min(place, face.count - 1)]]; };
  const Point low = at(0) + s * (at(1) - at(0));
  if (face.count == 2) return {low, area_of(mesh, face)};
  const Point across = at(3) + s * (at(2) - at(3)) - low;
  return {low + t * across, cross((1 - t) * (at(1) - at(0)) + t * (at(2) - at(3)), across)};
}

}  // namespace

Volumes finite_volumes(const Mesh& mesh, const Topology& topology) {
  const std::vector<InnerFace> inner = sorted_by_cell(topology.inner, mesh.cells.size());
  const std::vector<CellFace>& outer = topology.boundary.faces;
  const std::int64_t faces = std::ssize(inner) + std::ssize(outer);
  Volumes volumes{std::vector<Point>(mesh.cells.size()),
                  std::vector<double>(mesh.cells.size()),
                  std::vector<std::array<int, 2>>(inner.size()),
                  std::vector<Face>(faces),
                  std::vector<Point>(faces),
                  std::vector<Point>(faces)};
#pragma omp parallel for if (faces > kWorthThreads)
  for (int index = 0; index < mesh.cells.size(); ++index) {
    const Cell cell(mesh, index);
    volumes.centroids[index] = centroid_of(mesh, cell);
    volumes.sizes[index] = cell.volume();
  }
  show_life();
#pragma omp parallel for if (faces > kWorthThreads)
  for (std::int64_t index = 0; index < faces; ++index) {
    const bool is_inner = index < std::ssize(inner);
    const CellFace owner = is_inner ? inner[index].owner : outer[index - inner.size()];
    if (is_inner) volumes.pairs[index] = {owner.cell, inner[index].other};
    const Face& face = volumes.faces[index] = Cell(mesh, owner.cell).face(owner.face);
    volumes.areas[index] = area_of(mesh, face);
    volumes.middles[index] = centroid_of(mesh, face);
  }
  show_life();
  return volumes;
}

void add_flows(const Mesh& mesh, std::span<const Face> faces, int axis,
               const std::function<std::vector<double>(std::span<const Point>)>& speeds_at, std::span<double> flows) {
  const std::int64_t count = std::ssize(faces);
  std::vector<Point> points(count);
  std::vector<double> areas(count);
  for (int node = 0; node < (mesh.dimensions == 2 ? 3 : 9); ++node) {
    const double weight = kGaussWeights.at(node % 3) * (mesh.dimensions == 2 ? 1 : kGaussWeights.at(node / 3));
#pragma omp parallel for if (count > kWorthThreads)
    for (std::int64_t index = 0; index < count; ++index) {
      const Patch patch = patch_of(mesh, faces[index], kGaussPlaces[node % 3], kGaussPlaces[node / 3]);
      points[index] = patch.point;
      areas[index] = weight * patch.area[axis];
    }
    const std::vector<double> speeds = speeds_at(points);
    for (std::int64_t index = 0; index < count; ++index) flows[index] += areas[index] * speeds[index];
    show_life();
  }
}

}  // namespace sim::mesh
