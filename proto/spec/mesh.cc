#include "proto/spec/mesh.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/in_range.h"
#include "proto/spec/messages.h"
#include "proto/spec/sections.h"

namespace sim::spec {
namespace {

using Message = v1::Mesh;

constexpr double kMostDistortion = 0.15;  // which cannot turn a cell inside out

void expect_few_enough(double count, const char* things) {
  if (count > mesh::kMaxCount) refuse("{:.0f} {} are more than the limit of {}", count, things, mesh::kMaxCount);
}

StoredArray read_table(const v1::Array& given, const char* name, std::int64_t least_columns,
                       std::int64_t most_columns) {
  return within(name, [&] {
    if (given.shape_size() != 2 || given.shape(0) < 1 || given.shape(1) < least_columns ||
        given.shape(1) > most_columns) {
      refuse("expected an array with a row for each, and {} to {} columns, not of shape {}", least_columns,
             most_columns, format_shape({given.shape().begin(), given.shape().end()}));
    }
    expect_few_enough(given.shape(0), name);
    return from_message(given);
  });
}

std::vector<mesh::GroupSize> read_groups(const Message::Arrays& given) {
  if (given.groups_size() > mesh::kMaxGroups)
    refuse("{} are more than the limit of {}", given.groups_size(), mesh::kMaxGroups);
  std::vector<mesh::GroupSize> groups;
  std::set<std::string> names;
  std::int64_t faces = 0;
  for (const Message::Group& group : given.groups()) {
    if (group.name().empty() || group.name().size() > mesh::kMaxGroupNameBytes)
      refuse("each needs a name of 1 to {} bytes", mesh::kMaxGroupNameBytes);
    if (!names.insert(group.name()).second) refuse("two are named {}", quote(group.name()));
    if (group.faces() < 0) refuse("{} has {} faces", quote(group.name()), group.faces());
    groups.push_back({group.name(), group.faces()});
    faces += group.faces();
  }
  if (const int rows = given.has_faces() ? given.faces().shape(0) : 0; faces != rows)
    refuse("they have {} faces in all, and `faces` has {} rows", faces, rows);
  return groups;
}

mesh::Arrays read_mesh_arrays(const Message::Arrays& given) {
  mesh::Arrays arrays{read_table(given.points(), "points", 2, 3), {}};
  const bool flat = arrays.points.info.shape[1] == 2;
  arrays.cells = read_table(given.cells(), "cells", flat ? 3 : 4, flat ? 4 : mesh::kMaxCorners);
  if (given.has_faces()) arrays.faces = read_table(given.faces(), "faces", flat ? 2 : 3, flat ? 2 : 4);
  if (given.cells().type() == v1::Array::FLOAT32 || given.faces().type() == v1::Array::FLOAT32)
    refuse("cells and faces must be FLOAT64, which holds every index");
  arrays.groups = within("groups", [&] { return read_groups(given); });
  return arrays;
}

int corners_of(Message::Element element, int dimensions) {
  constexpr std::array kCorners = {0, 3, 4, 4, 5, 6, 8};
  if (element == Message::ELEMENT_UNSPECIFIED) return 1 << dimensions;
  if ((element <= Message::QUADRILATERAL) != (dimensions == 2)) {
    refuse("element: the mesh is {}D, so choose from {}", dimensions,
           dimensions == 2 ? "TRIANGLE and QUADRILATERAL" : "TETRAHEDRON, PYRAMID, PRISM and HEXAHEDRON");
  }
  return kCorners.at(element);
}

void read_box_axis(const Message::Box& given, int axis, mesh::Box& box) {
  if (given.cells(axis) < 1) refuse("cells: {} is not positive", given.cells(axis));
  box.blocks.at(axis) = given.cells(axis);
  if (!given.origin().empty()) box.origin.at(axis) = given.origin(axis);
  if (!given.length().empty()) box.length.at(axis) = given.length(axis);
  if (box.length.at(axis) <= 0) refuse("length: {} is not positive", given.length(axis));
}

mesh::Box read_box(const Message::Box& given, std::uint64_t seed) {
  const int axes = given.cells_size();
  if (axes != 2 && axes != 3) refuse("cells: expected 2 or 3 numbers, such as [64, 32], not {}", axes);
  for (const auto& [name, count] : {std::pair{"length", given.length_size()}, {"origin", given.origin_size()}}) {
    if (count != 0 && count != axes) refuse("{}: expected {} values, as in cells, not {}", name, axes, count);
  }
  if (axes == 2 && !given.z().empty()) refuse("z: the box is 2D");
  mesh::Box box{.dimensions = axes,
                .corners = corners_of(given.element(), axes),
                .distortion = in_range("distortion", given.distortion(), 0, kMostDistortion),
                .seed = seed};
  double blocks = 1;
  for (int axis = 0; axis < axes; ++axis) {
    read_box_axis(given, axis, box);
    blocks *= given.cells(axis);
  }
  expect_few_enough(blocks, "blocks");
  return box;
}

void read_bend(const v1::Problem& problem, mesh::Box& box) {
  const Message::Box& given = problem.mesh().box();
  const InputReader formulas(problem, Shape());
  for (int axis = 0; const std::string& text : {given.x(), given.y(), given.z()}) {
    if (!text.empty()) box.bend.at(axis) = formulas.of_position(text, fmt::format("mesh.box.{}", "xyz"[axis]));
    ++axis;
  }
}

mesh::Airfoil read_airfoil(const Message::Airfoil& given) {
  const std::string& naca = given.naca();
  if (naca.size() != 4 || naca.find_first_not_of("0123456789") != std::string::npos)
    refuse(R"(naca: expected four digits, such as "0012", not {})", quote(naca));
  mesh::Airfoil airfoil{.camber = (naca[0] - '0') / 100.0,
                        .camber_at = (naca[1] - '0') / 10.0,
                        .thickness = std::stoi(naca.substr(2)) / 100.0,
                        .corners = corners_of(given.element(), 2)};
  if (airfoil.thickness == 0 || airfoil.thickness > 0.4) refuse("naca: the last two digits must be from 01 to 40");
  if (airfoil.camber > 0 && airfoil.camber_at == 0) refuse("naca: with camber, the second digit cannot be 0");
  if (!given.cells().empty()) {
    if (given.cells_size() != 2 || given.cells(0) < 16 || given.cells(1) < 4)
      refuse("cells: expected at least 16 around the section and 4 outward, such as [192, 64]");
    airfoil.around = given.cells(0);
    airfoil.outward = given.cells(1);
  }
  if (given.has_radius()) airfoil.radius = in_range("radius", given.radius(), 2, 1000);
  return airfoil;
}

mesh::Source read_kind_of_mesh(const v1::Problem& problem) {
  const Message& given = problem.mesh();
  switch (given.source_case()) {
    case Message::kArrays: {
      const std::string& file = given.arrays().points().source();
      const std::string label = file.empty() ? "mesh.arrays" : fmt::format("mesh ({})", shorten(file, 400));
      return {label, within(label, [&] { return read_mesh_arrays(given.arrays()); })};
    }
    case Message::kBox: {
      mesh::Box box = within("mesh.box", [&] { return read_box(given.box(), problem.seed()); });
      read_bend(problem, box);
      return {"mesh.box", std::move(box)};
    }
    case Message::kAirfoil:
      return {"mesh.airfoil", within("mesh.airfoil", [&] { return read_airfoil(given.airfoil()); })};
    case Message::kFile:
      refuse("mesh.file: the server opens no files; upload the mesh and give `arrays`, as simctl does");
    case Message::SOURCE_NOT_SET: break;
  }
  refuse(R"(mesh: give a file, a box or an airfoil, such as mesh {{ file: "wing.msh" }})");
}

}  // namespace

mesh::Source read_mesh_source(const v1::Problem& problem) {
  if (problem.has_grid()) refuse("grid: this kind of problem has a mesh instead; mesh {{ box {{...}} }} makes one");
  mesh::Source source = read_kind_of_mesh(problem);
  const mesh::Outline outline = outline_of(source);
  within(source.label, [&] {
    expect_few_enough(static_cast<double>(outline.cells), "cells");
    expect_few_enough(static_cast<double>(outline.points), "points");
  });
  return source;
}

std::vector<std::string> read_group_names(const google::protobuf::RepeatedPtrField<std::string>& given,
                                          const mesh::Outline& outline, const std::string& path) {
  const std::set<std::string> known(outline.groups.begin(), outline.groups.end());
  const std::set<std::string> names(given.begin(), given.end());
  for (const std::string& name : names) {
    if (known.contains(name)) continue;
    if (known.empty()) refuse("{}: there is no group {}, as the mesh has none", path, quote(name));
    std::vector<std::string> quoted(outline.groups.size());
    std::ranges::transform(outline.groups, quoted.begin(), quote);
    refuse("{}: the mesh has no group {}; choose from {}", path, quote(name),
           shorten(fmt::to_string(fmt::join(quoted, ", ")), 2000));
  }
  return {names.begin(), names.end()};
}

}  // namespace sim::spec
