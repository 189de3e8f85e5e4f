#include <algorithm>

#include "kernels/field/grid.h"
#include "kernels/formula/at_points.h"
#include "kernels/mesh/cell.h"
#include "kernels/mesh/generators.h"

namespace sim::mesh {
namespace {

constexpr int kApex = 8;

// The cells of a block. Bit 0 of a corner is its step along x, bit 1 along y and bit 2 along z.
std::vector<std::vector<int>> pattern_of(const Box& box) {
  if (box.dimensions == 2) {
    if (box.corners == 3) return {{0, 1, 3}, {0, 3, 2}};
    return {{0, 1, 3, 2}};
  }
  switch (box.corners) {
    case 4: return {{0, 1, 3, 7}, {0, 3, 2, 7}, {0, 2, 6, 7}, {0, 6, 4, 7}, {0, 4, 5, 7}, {0, 5, 1, 7}};
    case 5:
      return {{0, 1, 3, 2, kApex}, {4, 6, 7, 5, kApex}, {0, 4, 5, 1, kApex},
              {2, 3, 7, 6, kApex}, {0, 2, 6, 4, kApex}, {1, 5, 7, 3, kApex}};
    case 6: return {{0, 1, 3, 4, 5, 7}, {0, 3, 2, 4, 7, 6}};
    default: return {{0, 1, 3, 2, 4, 5, 7, 6}};
  }
}

Grid blocks_of(const Box& box) { return {.cells = {box.blocks[0], box.blocks[1], std::max(box.blocks[2], 1)}}; }
Grid lattice_of(const Box& box) { return {.cells = {box.blocks[0] + 1, box.blocks[1] + 1, box.blocks[2] + 1}}; }

std::vector<Point> lattice_points(const Box& box) {
  const Grid lattice = lattice_of(box);
  std::vector<Point> points(lattice.cell_count());
  for (int axis = 0; axis < box.dimensions; ++axis) {
    const formula::RandomStream random{box.seed, formula::stream_of("mesh.box.distortion", axis)};
    for (std::int64_t index = 0; index < std::ssize(points); ++index) {
      const int step = lattice.position(index)[axis];
      const bool moves = box.distortion > 0 && step > 0 && step < box.blocks[axis];
      const double shift = moves ? box.distortion * (2 * random.uniform(index) - 1) : 0;
      points[index][axis] = box.origin[axis] + box.length[axis] * ((step + shift) / box.blocks[axis]);
    }
  }
  return points;
}

void bend(const Box& box, std::vector<Point>& points) {
  const std::vector<Point> straight = points;
  for (int axis = 0; axis < box.dimensions; ++axis) {
    const std::vector<double> values =
        formula::evaluate_at(compile(box.bend[axis], box.seed, std::string("mesh.box.") + "xyz"[axis]), straight);
    for (std::size_t index = 0; index < points.size(); ++index) points[index][axis] = values[index];
  }
}

using BlockPoints = std::array<int, kApex + 1>;

void add_element(Elements& elements, const BlockPoints& block, Corners pattern) {
  std::array<int, kMaxCorners> corners{};
  std::ranges::transform(pattern, corners.begin(), [&](int corner) { return block[corner]; });
  elements.add(Corners(corners).first(pattern.size()));
}

// For each side of a block, the faces that lie in it.
std::vector<std::vector<Face>> side_patterns(const Box& box) {
  std::vector<std::vector<Face>> sides(std::size_t{2} * box.dimensions);
  for (const std::vector<int>& cell : pattern_of(box)) {
    for (Face face : shape_of(box.dimensions, cell.size())->faces) {
      for (int& corner : face.corners) corner = cell[corner];
      for (int side = 0; side < 2 * box.dimensions; ++side) {
        const auto on_side = [&](int corner) { return corner != kApex && (corner >> side / 2 & 1) == side % 2; };
        if (std::ranges::all_of(face.span(), on_side)) sides[side].push_back(face);
      }
    }
  }
  return sides;
}

}  // namespace

Outline outline_of(const Box& box) {
  const std::int64_t blocks = blocks_of(box).cell_count();
  return {box.dimensions,
          lattice_of(box).cell_count() + (box.corners == 5 ? blocks : 0),
          blocks * std::ssize(pattern_of(box)),
          box.corners,
          {kSideNames.begin(), kSideNames.begin() + std::ptrdiff_t{2} * box.dimensions}};
}

Mesh make_mesh(const Box& box) {
  Mesh mesh{.dimensions = box.dimensions, .points = lattice_points(box)};
  for (const std::string& name : outline_of(box).groups) mesh.groups.push_back({name});
  const Grid blocks = blocks_of(box);
  const Extent lattice = lattice_of(box).cells;
  const std::vector<std::vector<int>> pattern = pattern_of(box);
  const std::vector<std::vector<Face>> sides = side_patterns(box);
  for (std::int64_t index = 0; index < blocks.cell_count(); ++index) {
    const std::array<int, 3> at = blocks.position(index);
    BlockPoints block{};
    for (int bits = 0; bits < 1 << box.dimensions; ++bits)
      block[bits] = static_cast<int>(index_in(lattice, at[0] + bits % 2, at[1] + bits / 2 % 2, at[2] + bits / 4));
    block[kApex] = static_cast<int>(mesh.points.size());
    if (box.corners == 5) mesh.points.push_back(centre_of(mesh, Corners(block).first(kApex)));
    for (const std::vector<int>& cell : pattern) add_element(mesh.cells, block, cell);
    for (int side = 0; side < 2 * box.dimensions; ++side) {
      if (at[side / 2] != side % 2 * (box.blocks[side / 2] - 1)) continue;
      for (const Face& face : sides[side]) add_element(mesh.groups[side].faces, block, face.span());
    }
  }
  bend(box, mesh.points);
  return mesh;
}

}  // namespace sim::mesh
