#include "client/formats/gmsh_contents.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "client/formats/mesh_parts.h"
#include "kernels/core/fail.h"
#include "kernels/field/summary.h"

namespace sim::client {
namespace {

constexpr std::string_view kUnsavedCells = "Once there are physical groups, Gmsh saves only their elements";

std::span<const std::int64_t> physicals_of(const GmshLayer& layer, const GmshLayer::Run& run) {
  if (run.physical != 0) return {&run.physical, 1};
  const auto entry = layer.physicals_of_entities.find(run.entity);
  if (entry == layer.physicals_of_entities.end()) return {};
  return entry->second;
}

std::vector<mesh::Group> group_faces(const GmshLayer& faces) {
  const bool by_entity =
      std::ranges::all_of(faces.runs, [&](const GmshLayer::Run& run) { return physicals_of(faces, run).empty(); });
  const auto tags_of = [&](const GmshLayer::Run& run) {
    return by_entity ? std::span(&run.entity, 1) : physicals_of(faces, run);
  };
  // A face counts once for each of its groups, so a small file can ask for many.
  std::int64_t total = 0;
  for (const GmshLayer::Run& run : faces.runs) total += run.count * std::ssize(tags_of(run));
  check_mesh_count(total, "faces in groups");

  std::map<std::int64_t, int> groups_of_tags;
  for (const GmshLayer::Run& run : faces.runs) {
    for (const std::int64_t tag : tags_of(run)) groups_of_tags.try_emplace(tag);
  }
  MeshGroups groups;
  for (auto& [tag, group] : groups_of_tags) {
    const bool is_named = !by_entity && faces.physical_names.contains(tag);
    group = groups.index_of(is_named ? faces.physical_names.at(tag) : std::to_string(tag));
  }
  for (const GmshLayer::Run& run : faces.runs) {
    for (const std::int64_t tag : tags_of(run)) {
      const int group = groups_of_tags.at(tag);
      for (int face = run.first; face < run.first + run.count; ++face)
        groups.add_face(group, faces.elements[face], faces.numbers[face]);
    }
  }
  return std::move(groups).take();
}

void flatten(mesh::Mesh& surface) {
  constexpr double kRoughness = 1e-6;  // of a plane that CAD has turned into place, as a share of its size
  std::array<Summary, 3> ranges;
  for (int cell = 0; cell < surface.cells.size(); ++cell) {
    for (const int corner : surface.cells[cell]) {
      for (int axis = 0; axis < 3; ++axis) ranges[axis].merge(Summary::of(surface.points[corner][axis], 0));
    }
  }
  const auto& [x, y, z] = ranges;
  if (z.max - z.min > kRoughness * std::hypot(x.max - x.min, y.max - y.min)) {
    refuse(
        "it has only surface elements, and their z runs from {:g} to {:g}. A 2D mesh must lie in a plane of constant "
        "z. {}, so for a 3D mesh add a Physical Volume, and mesh with -3",
        z.min, z.max, kUnsavedCells);
  }
  for (mesh::Point& point : surface.points) point[2] = 0;
}

}  // namespace

mesh::Mesh assemble_mesh(GmshContents contents) {
  const int dimensions = contents.layers[3].elements.size() > 0 ? 3 : 2;
  GmshLayer& cells = contents.layers[dimensions];
  if (cells.elements.size() == 0) {
    refuse("it has no surface or volume elements. {}, so add a Physical Surface or Volume, and mesh with -2 or -3",
           kUnsavedCells);
  }
  // Version 2 repeats a cell for each of its physical groups, and an appended view repeats the whole mesh.
  drop_repeats(cells.elements, cells.numbers);
  mesh::Mesh whole{dimensions, std::move(contents.points), std::move(cells.elements), {}, std::move(cells.numbers)};
  if (dimensions == 2) flatten(whole);
  whole.groups = group_faces(contents.layers[dimensions - 1]);
  return whole;
}

}  // namespace sim::client
