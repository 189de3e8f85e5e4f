#include "client/formats/mesh_file.h"

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "kernels/core/process.h"
#include "kernels/mesh/cell.h"
#include "tests/support/failures.h"
#include "tests/support/scratch_folder.h"

namespace sim::client {
namespace {

using testing::failure_of;
using testing::mentions;

constexpr const char* kPlateOutline = "2D; cells 0 1 5 4, 1 2 6, 5 6 1; no slip: 0 1, 1 2; 7: 1 2, 2 6";

fs::path mesh_seed(const char* name) { return program_folder() / "../tests/fuzz/seeds/mesh" / name; }

std::string edited_seed(const char* name, std::string_view from = "", std::string_view to = "") {
  std::string bytes = read_file(mesh_seed(name), 1 << 20);
  return bytes.replace(bytes.find(from), from.size(), to);
}

std::string list_corners(const mesh::Elements& elements) {
  std::vector<std::string> rows(elements.size());
  for (int index = 0; index < elements.size(); ++index) rows[index] = fmt::to_string(fmt::join(elements[index], " "));
  return fmt::to_string(fmt::join(rows, ", "));
}

std::string mesh_outline(const mesh::Mesh& mesh) {
  std::string text = fmt::format("{}D; cells {}", mesh.dimensions, list_corners(mesh.cells));
  for (const mesh::Group& group : mesh.groups) text += fmt::format("; {}: {}", group.name, list_corners(group.faces));
  return text;
}

double mesh_volume(const mesh::Mesh& mesh) {
  double total = 0;
  for (int cell = 0; cell < mesh.cells.size(); ++cell) total += mesh::Cell(mesh, cell).volume();
  return total;
}

std::string mesh_refusal(const std::string& bytes) {
  return failure_of([&] { parse_mesh(bytes); });
}

struct MeshSlip {
  std::string from;
  std::string to;
  const char* message;
};

void expect_refusals(const char* seed, const std::vector<MeshSlip>& slips) {
  for (const MeshSlip& slip : slips)
    EXPECT_THAT(mesh_refusal(edited_seed(seed, slip.from, slip.to)), mentions("INVALID_INPUT", slip.message));
}

// Gmsh 2.2, with a triangle and that many copies of its first side, each in an entity of its own.
std::string triangle_with_entities(int count) {
  std::string text = fmt::format(
      "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n3\n1 0 0 0\n2 1 0 0\n3 0 1 0\n$EndNodes\n$Elements\n{}\n"
      "1 2 0 1 2 3\n",
      count + 1);
  for (int entity = 1; entity <= count; ++entity) text += fmt::format("{} 1 2 0 {} 1 2\n", entity + 1, entity);
  return text + "$EndElements\n";
}

// The plate has sparse, unordered tags, an unused node, cells of both orientations, a face in two groups, two groups
// of one name and a group without any.
TEST(MeshFile, IsTheSameMeshInEveryFormat) {
  const std::vector<mesh::Point> points{{0, 0, 0}, {1, 0, 0}, {2, 0, 0}, {9, 9, 0}, {0, 1, 0}, {1, 1, 0}, {2, 1, 0}};
  for (const char* name :
       {"good-plate-22.msh", "good-plate-22-binary.msh", "good-plate-22-big-endian.msh", "good-plate-41.msh",
        "good-plate-41-binary.msh", "good-plate-41-big-endian-32-bit.msh", "good-plate.su2", "good-plate-typed.su2"}) {
    const mesh::Mesh plate = read_mesh(mesh_seed(name));
    EXPECT_EQ(mesh_outline(plate), kPlateOutline) << name;
    EXPECT_EQ(plate.points, points) << name;
    EXPECT_EQ(plate.cell_numbers, (std::vector<std::int64_t>{11, 12, 13})) << name;
  }
}

TEST(MeshFile, HasEverySolidAndGroupsByEntityWithoutPhysicalGroups) {
  for (const char* name : {"good-solid.msh", "good-solid.su2"}) {
    const mesh::Mesh solid = read_mesh(mesh_seed(name));
    EXPECT_EQ(mesh_outline(solid), "3D; cells 0 1 2 3 4 5 6 7, 1 8 2 5 9 6, 4 5 6 7 10, 5 9 6 10; 4: 0 1 2 3, 1 8 2");
    EXPECT_NEAR(mesh_volume(solid), 1 + 1.0 / 2 + 1.0 / 3 + 1.0 / 6, 1e-14);
  }
}

TEST(MeshFile, MayBeSavedByAnEditorOrRepeatedByAView) {
  for (const char* name : {"good-plate-22.msh", "good-plate-41.msh"}) {
    const std::string clean = edited_seed(name);
    std::string edited = "\xef\xbb\xbf";
    for (const char byte : clean) edited += byte == '\n' ? " \r\n\r\n" : std::string(1, byte);
    EXPECT_EQ(mesh_outline(parse_mesh(edited)), kPlateOutline);
    EXPECT_EQ(mesh_outline(parse_mesh(clean + clean)), kPlateOutline);
  }
}

TEST(MeshFile, In2DHasNoZ) {
  const mesh::Mesh plate = parse_mesh(edited_seed("good-plate-22.msh", "9 9 0\n6 0 1 0", "9 9 9\n6 0 1 1e-12"));
  EXPECT_EQ(plate.points.at(3), (mesh::Point{9, 9, 0}));
  EXPECT_EQ(plate.points.at(4), (mesh::Point{0, 1, 0}));
}

TEST(MeshFile, NamesGroupsInUtf8) {
  EXPECT_EQ(parse_mesh(edited_seed("good-plate.su2", "no slip", "Einla\xdf 50%")).groups.at(0).name, "Einla\uFFFD 50%");
  EXPECT_EQ(parse_mesh(edited_seed("good-plate-41.msh", "no slip", "")).groups.at(0).name, "1");
}

TEST(MeshFile, RefusesGmsh2ByLineAndElement) {
  expect_refusals("good-plate-22.msh",
                  {{"50 2 5 6", "50 2 5 66", "line 29: element 11 has node 66"},
                   {"50 2 5 6", "50 2 5", "line 29: expected a node of the element, but the line ends"},
                   {"50 2 5 6", "50 2 5 6 4", "line 29: expected the end of the line"},
                   {"50 2 5 6", "50 2 5 5", "element 11 is degenerate"},
                   {"7 3 3 4", "7 3 3 5", "element 6 of the group \"7\" is not a face"},
                   {"11 3 2", "11 10 2", "element 11 has type 10, which is of a higher order"},
                   {"6 0 1 0", "6 0 1,0 0", "line 16: expected a coordinate, not \"1,0\""},
                   {"6 0 1 0", "6 0 nan 0", "line 16: a coordinate is nan"},
                   {"6 0 1 0", "2 0 1 0", "line 16: node 2 is given twice"},
                   {"6 0 1 0", "6 0 1 1", "add a Physical Volume"},
                   {"$Nodes\n7", "$Nodes\n6", "line 18: expected $EndNodes"},
                   {"$Nodes\n7", "$Nodes\n100000000", "line 19: expected another node's tag"},
                   {"$Nodes\n7", "$Nodes\n100000001", "more than the limit of 100000000"},
                   {"no slip", std::string(257, 'x'), "limit of 256 bytes"},
                   {"no slip\"\n1 3 \"no slip", "\xe4\"\n1 3 \"\xf6", "save the file as UTF-8"},
                   {"$MeshFormat", "$NOD", "version 1 of"}});
  EXPECT_EQ(parse_mesh(triangle_with_entities(mesh::kMaxGroups)).groups.back().name, "10000");
  EXPECT_THAT(mesh_refusal(triangle_with_entities(mesh::kMaxGroups + 1)), mentions("limit of 10000"));
}

TEST(MeshFile, RefusesGmsh4WithTheCure) {
  expect_refusals(
      "good-plate-41.msh",
      {{"4.1 0 8", "4 0 8", "version 4.0 of Gmsh's format is not read; save it with -format msh41"},
       {"4.1 0 8", "4.1 1 8", "lacks the mark of the byte order"},
       {"$Periodic", "$PartitionedEntities", "partitioned meshes are not read"},
       {"$EndPeriodic", "", "no \"$EndPeriodic\" closes this section"},
       {"13 5 4 2", "13 5 4 1", "element 13 has node 1"},
       {"2 1 3 1\n11 50 2 5 6\n2 2 2 2\n12 2 3 4\n13 5 4 2", "2 1 3 0\n2 2 2 0", "add a Physical Surface"}});
}

TEST(MeshFile, RefusesSu2ByLineAndElement) {
  expect_refusals("good-plate.su2", {{"5 1 2 6", "5 1 2 7", "line 4: element 12 has point 7"},
                                     {"5 1 2 6", "5 0 1 2", "element 12, a triangle at x = 1, y = 0, is degenerate"},
                                     {"5 1 2 6", "22 1 2 6", "line 4: the element's type 22 is of a higher order"},
                                     {"5 1 2 6", "10 1 2 6", "line 4: a tetrahedron cannot be a cell"},
                                     {"NELEM= 3", "NELEM= 2", "line 5: expected a keyword, after all that NELEM="},
                                     {"NELEM= 3", "NELEM= 4", "line 6: expected another element's type"},
                                     {"NMARK= 2", "NMARK= 1", "line 19: this marker is not among"},
                                     {"NPOIN= 7", "NPOIN= -7", "line 6: there cannot be -7 points"},
                                     {"NPOIN", "NPOINTS", "no line starts with NPOIN="},
                                     {"NDIME= 2", "NDIME= 4", "must be 2 or 3"},
                                     {"NDIME", "NZONE= 2\nNDIME", "line 1: meshes of several zones"},
                                     {"no slip", "", "line 15: the marker has no name"}});
}

TEST(MeshFile, RefusesEveryCutWithinItsElements) {
  for (const char* name : {"good-plate-22.msh", "good-plate-22-binary.msh", "good-plate-41-binary.msh"}) {
    const std::string whole = edited_seed(name);
    for (std::size_t size = 0; size < whole.find("$EndElements"); ++size)
      ASSERT_THAT(mesh_refusal(whole.substr(0, size)), mentions("INVALID_INPUT")) << name << " at " << size;
  }
}

TEST(MeshFile, IsNamedInItsRefusal) {
  const testing::ScratchFolder folder;
  const fs::path path = folder.file("fluent.msh", "(0 \"grid\")\n");
  EXPECT_THAT(failure_of([&] { read_mesh(path); }), mentions(path.string() + ": not a mesh from Gmsh or SU2"));
  fs::resize_file(path, kMaxMeshFileBytes + 1);
  EXPECT_THAT(failure_of([&] { read_mesh(path); }), mentions(path.string(), "more than the limit"));
}

TEST(PublishedMeshes, HaveTheirSizesAndGroups) {
  const auto data = environment_variable("SIM_TEST_DATA");
  if (!data) GTEST_SKIP() << "SIM_TEST_DATA is not set";
  const auto describe = [&](const char* name) {
    const mesh::Mesh read = read_mesh(fs::path(data.value_or("")) / name);
    std::string text =
        fmt::format("{} points, {} cells of {:.4g}", read.points.size(), read.cells.size(), mesh_volume(read));
    for (const mesh::Group& group : read.groups) text += fmt::format(", {} {}", group.name, group.faces.size());
    return text;
  };
  EXPECT_EQ(describe("gmsh/annulus.msh"), "60 points, 98 cells of 0.7353, exter 15, inter 7");
  EXPECT_EQ(describe("gmsh/box.msh"), "358 points, 1105 cells of 1, front 104, back 104, top 104");
  EXPECT_EQ(describe("gmsh/square.msh"), "109 points, 184 cells of 1, left 8, right 8, top 8");
  EXPECT_EQ(describe("gmsh/square_bin_physnames.msh"),
            "142 points, 242 cells of 1, bottom 10, rightside 10, top 10, leftside 10");
  EXPECT_EQ(describe("airfoil/mesh_NACA0012_inv.su2"), "5233 points, 10216 cells of 1253, airfoil 200, farfield 50");
}

}  // namespace
}  // namespace sim::client
