#include <fmt/format.h>

#include <numeric>

#include "kernels/mesh/dual.h"
#include "kernels/mesh/generators.h"
#include "kernels/mesh/topology.h"
#include "kernels/mesh/vectors.h"
#include "tests/support/failures.h"
#include "tests/support/mesh_store.h"

namespace sim::mesh {
namespace {

using testing::failure_of;
using testing::mentions;
using testing::MeshStore;

struct ElementKind {
  int dimensions;
  int corners;
};

std::ostream& operator<<(std::ostream& out, ElementKind kind) {
  return out << shape_of(kind.dimensions, kind.corners)->name;
}

double total_volume(const Dual& dual) { return std::reduce(dual.volumes.begin(), dual.volumes.end()); }

class MeshOf : public ::testing::TestWithParam<ElementKind> {
 protected:
  const Box box{.dimensions = GetParam().dimensions,
                .blocks = {5, 4, GetParam().dimensions == 3 ? 3 : 0},
                .origin = {-1, 10, 0},
                .length = {2, 3, GetParam().dimensions == 3 ? 0.5 : 1},
                .corners = GetParam().corners,
                .distortion = 0.15};
  const double volume = box.length[0] * box.length[1] * box.length[2];
  const Mesh made = make_mesh(box);
  const Dual dual = median_dual(made);
};

INSTANTIATE_TEST_SUITE_P(, MeshOf,
                         ::testing::Values(ElementKind{2, 3}, ElementKind{2, 4}, ElementKind{3, 4}, ElementKind{3, 5},
                                           ElementKind{3, 6}, ElementKind{3, 8}),
                         ::testing::PrintToStringParamName());

TEST_P(MeshOf, MatchesItsOutline) {
  const Outline outline = outline_of(box);
  EXPECT_EQ(outline.points, made.points.size());
  EXPECT_EQ(outline.cells, made.cells.size());
  EXPECT_GE(outline.edges(), dual.edges.size());
  EXPECT_LT(outline.edges(), 2 * dual.edges.size());
}

TEST_P(MeshOf, HasEachSideAsAGroup) {
  const Boundary boundary = find_boundary(made);
  std::size_t faces = 0;
  for (int side = 0; side < 2 * box.dimensions; ++side) {
    Point area{};
    for (const int face : boundary.of_groups.at(side))
      area += area_of(made, Cell(made, boundary.faces.at(face).cell).face(boundary.faces[face].face));
    EXPECT_NEAR(area[side / 2], (side % 2 == 0 ? -1 : 1) * volume / box.length[side / 2], 1e-12);
    faces += boundary.of_groups[side].size();
  }
  EXPECT_EQ(faces, boundary.faces.size());
}

TEST_P(MeshOf, HasDualVolumesThatAreClosedAndFillIt) {
  EXPECT_NEAR(total_volume(dual), volume, 1e-12);
  std::vector<Point> gaps(made.points.size());
  for (std::size_t edge = 0; edge < dual.edges.size(); ++edge) {
    gaps[dual.edges[edge][0]] += dual.areas[edge];
    gaps[dual.edges[edge][1]] += -1 * dual.areas[edge];
  }
  for (const auto [cell, index] : find_boundary(made).faces) {
    const Face face = Cell(made, cell).face(index);
    for (int place = 0; place < face.count; ++place) gaps[face[place]] += area_at_corner(made, face, place);
  }
  for (const Point& gap : gaps) EXPECT_LT(length(gap), 1e-13);
}

TEST_P(MeshOf, HasTheSameDualWithCellsMirrored) {
  Mesh mixed = made;
  mixed.cells = {};
  for (int cell = 0; cell < made.cells.size(); ++cell) {
    std::vector<int> corners(made.cells[cell].begin(), made.cells[cell].end());
    const auto& order = Cell(made, cell).shape().mirrored;
    for (int place = 0; place < box.corners && cell % 3 == 0; ++place) corners[place] = made.cells[cell][order[place]];
    mixed.cells.add(corners);
  }
  EXPECT_EQ(find_boundary(mixed).of_groups, find_boundary(made).of_groups);
  const Dual other = median_dual(mixed);
  ASSERT_EQ(other.edges, dual.edges);
  for (std::size_t edge = 0; edge < dual.edges.size(); ++edge)
    EXPECT_LT(length(other.areas[edge] - dual.areas[edge]), 1e-13);
}

TEST_P(MeshOf, ComesBackFromItsArrays) {
  const MeshStore store(made);
  const Mesh back = store.load();
  EXPECT_EQ(back.points, made.points);
  EXPECT_TRUE(back.cells == made.cells);
  for (std::size_t group = 0; group < made.groups.size(); ++group)
    EXPECT_TRUE(back.groups.at(group).faces == made.groups[group].faces);
}

// The divergence of (x, y, z) is the number of dimensions.
TEST(MedianDual, OfSimplicesIsExactForALinearField) {
  for (const int dimensions : {2, 3}) {
    const Mesh made = make_mesh(Box{.dimensions = dimensions,
                                    .blocks = {2, 2, 2 * (dimensions - 2)},
                                    .corners = dimensions + 1,
                                    .distortion = 0.15});
    const Dual dual = median_dual(made);
    const int middle = static_cast<int>(made.points.size() / 2);
    double outflow = 0;
    for (std::size_t edge = 0; edge < dual.edges.size(); ++edge) {
      const auto [a, b] = dual.edges[edge];
      if (a == middle || b == middle)
        outflow += (a == middle ? 0.5 : -0.5) * dot(made.points[a] + made.points[b], dual.areas[edge]);
    }
    EXPECT_NEAR(outflow, dimensions * dual.volumes[middle], 1e-14);
  }
}

TEST(AirfoilMesh, HasTheSectionsAreaAndTheFarFieldsRadius) {
  for (const auto& [camber, at, thickness] :
       {std::tuple{0.0, 0.0, 0.12}, {0.02, 0.4, 0.12}, {0.06, 0.4, 0.09}, {0.04, 0.3, 0.24}, {0.0, 0.0, 0.01}}) {
    const Mesh made = make_mesh(Airfoil{camber, at, thickness, 192, 24, 10, camber > 0 ? 3 : 4});
    const Boundary boundary = find_boundary(made);
    double area = 0;
    for (const int index : boundary.of_groups[0]) {
      const Face face = Cell(made, boundary.faces.at(index).cell).face(boundary.faces[index].face);
      area -= dot(area_of(made, face), made.points[face[0]]) / 2;
    }
    EXPECT_NEAR(area / thickness, 0.6809, 0.006) << camber;  // the integral of the thickness's polynomial
    EXPECT_NEAR(length(made.points.back() - Point{0.5, 0, 0}), 10, 0.1);
  }
}

std::string fault_of(const std::vector<std::vector<int>>& cells, const std::vector<int>& face = {}) {
  Mesh made{2, {{0, 0}, {1, 0}, {1, 1}, {0, 1}, {2, 0}, {0.2, 0.2}, {1, 0}, {3, 2}}};
  for (const std::vector<int>& corners : cells) {
    made.cells.add(corners);
    made.cell_numbers.push_back(std::int64_t{100} * made.cells.size());
  }
  if (!face.empty()) made.groups.emplace_back(Group{"side", {}, {7}}).faces.add(face);
  return failure_of([&] { find_boundary(made); });
}

TEST(MeshCheck, NamesTheElementAndTheFault) {
  EXPECT_EQ(fault_of({{0, 1, 5, 3}}), "no error");  // with a dent
  EXPECT_THAT(fault_of({{0, 1, 2}, {0, 2, 8}}), mentions("element 200", "not among the points"));
  EXPECT_THAT(fault_of({{0, 1, 1}}), mentions("element 100", "degenerate", "same point twice"));
  EXPECT_THAT(fault_of({{0, 1, 4}}), mentions("element 100, a triangle at x = 1, y = 0", "no area"));
  EXPECT_THAT(fault_of({{0, 1, 6, 2}}), mentions("element 100", "coincide"));
  EXPECT_THAT(fault_of({{0, 1, 3, 7}}), mentions("element 100", "tangled"));
  EXPECT_THAT(fault_of({{0, 1, 2, 3, 4}}), mentions("element 100", "5 corners"));
  EXPECT_THAT(fault_of({{0, 1, 2}, {1, 0, 3}}), mentions("element 100 and element 200 overlap"));
  EXPECT_THAT(fault_of({{0, 1, 2, 3}}, {0, 2}), mentions("element 7 of the group \"side\"", "not a face"));
}

TEST(MeshArrays, RefuseAnIndexThatIsNotOfAPoint) {
  for (const double index : {4.0, -2.0, 1.5, 1e300}) {
    MeshStore store(make_mesh(Box{.dimensions = 2, .blocks = {1, 1, 0}, .corners = 3}));
    store.values.at("cells")[4] = index;
    EXPECT_THAT(failure_of([&] { std::ignore = store.load(); }),
                mentions(fmt::format("cells: element 1 has the corner {}", index), "0 to 3"));
  }
}

}  // namespace
}  // namespace sim::mesh
