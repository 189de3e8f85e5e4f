#include "client/formats/gmsh_sections.h"

#include <cstdlib>

#include "client/formats/mesh_parts.h"
#include "kernels/core/fail.h"

namespace sim::client {
namespace {

struct GmshShape {
  int dimension;
  int corners;
};

// What comes before an element's nodes.
struct GmshElement {
  std::int64_t number = 0;
  std::int64_t type = 0;
  std::int64_t entity = 0;
  std::int64_t physical = 0;
};

GmshShape gmsh_shape_of(const GmshElement& element) {
  switch (element.type) {
    case 15: return {0, 1};
    case 1: return {1, 2};
    case 2: return {2, 3};
    case 3: return {2, 4};
    case 4: return {3, 4};
    case 5: return {3, 8};
    case 6: return {3, 6};
    case 7: return {3, 5};
    default:
      refuse("element {} has type {}, which is of a higher order or unknown; mesh with Mesh.ElementOrder = 1",
             element.number, element.type);
  }
}

std::int64_t read_node_tag(GmshInput& input) {
  input.start_record();
  const std::int64_t tag = input.size("another node's tag");
  if (tag < 0) refuse("a node has the negative tag {}", tag);
  return tag;
}

// With each view that Gmsh appends to a file, it gives the nodes again.
void read_position(GmshInput& input, GmshContents& contents, std::int64_t tag) {
  mesh::Point point{};
  for (double& coordinate : point) coordinate = input.real("a coordinate");
  check_coordinates(point);
  if (const std::optional<int> known = contents.nodes.find(tag)) {
    if (contents.points[*known] != point) refuse("node {} is given twice, at different places", tag);
    return;
  }
  check_mesh_count(std::ssize(contents.points) + 1, "nodes");
  contents.nodes.add(tag);
  contents.points.push_back(point);
}

void read_element_nodes(GmshInput& input, GmshContents& contents, const GmshElement& element) {
  const GmshShape shape = gmsh_shape_of(element);
  std::array<int, mesh::kMaxCorners> corners{};
  for (int place = 0; place < shape.corners; ++place) {
    const std::int64_t tag = input.size("a node of the element");
    const std::optional<int> corner = contents.nodes.find(tag);
    if (!corner) refuse("element {} has node {}, which is not among the nodes before it", element.number, tag);
    corners[place] = *corner;
  }
  input.end_record();

  GmshLayer& layer = contents.layers[shape.dimension];
  check_mesh_count(layer.elements.size() + 1, "elements");
  if (layer.runs.empty() || layer.runs.back().entity != element.entity ||
      layer.runs.back().physical != element.physical)
    layer.runs.push_back({element.entity, element.physical, layer.elements.size(), 0});
  ++layer.runs.back().count;
  layer.elements.add(mesh::Corners(corners).first(shape.corners));
  layer.numbers.push_back(element.number);
}

// Its sign gives an orientation, which the cells settle anyway.
std::int64_t read_physical_tag(GmshInput& input) { return std::abs(input.integer("a physical tag")); }

// Any after the first two are about partitions.
void read_element_tags(GmshInput& input, std::int64_t count, GmshElement& element) {
  check_mesh_count(count, "tags");
  if (count > 0) element.physical = read_physical_tag(input);
  if (count > 1) element.entity = input.integer("an entity's tag");
  for (; count > 2; --count) input.integer("a partition's tag");
}

// Returns how many elements it had.
std::int64_t read_gmsh2_binary_block(GmshInput& input, GmshContents& contents, std::int64_t most) {
  const std::int64_t type = input.integer("an element's type");
  const std::int64_t count = input.count("elements");
  if (count > most) refuse("a block has {} elements, and the section's count leaves {}", count, most);
  const std::int64_t tags = input.integer("the number of tags");
  for (std::int64_t index = 0; index < count; ++index) {
    GmshElement element{input.size("another element's number"), type};
    read_element_tags(input, tags, element);
    read_element_nodes(input, contents, element);
  }
  return count;
}

void read_gmsh4_entity(GmshInput& input, GmshLayer& layer, bool is_point) {
  input.start_record();
  std::vector<std::int64_t>& physicals = layer.physicals_of_entities[input.integer("another entity's tag")];
  physicals.clear();
  input.skip_reals(is_point ? 3 : 6, "a coordinate");
  for (std::int64_t left = input.count("physical tags"); left > 0; --left) {
    if (const std::int64_t physical = read_physical_tag(input); physical != 0) physicals.push_back(physical);
  }
  for (std::int64_t left = is_point ? 0 : input.count("bounding entities"); left > 0; --left)
    input.integer("a bounding entity's tag");
  input.end_record();
}

// Returns the number of blocks.
std::int64_t read_gmsh4_totals(GmshInput& input, std::string_view things) {
  input.start_record();
  const std::int64_t blocks = input.count("blocks");
  input.count(things);
  input.size("the least tag");
  input.size("the greatest tag");
  input.end_record();
  return blocks;
}

std::int64_t read_entity_dimension(GmshInput& input) {
  const std::int64_t dimension = input.integer("an entity's dimension");
  if (dimension < 0 || dimension > 3) refuse("expected an entity's dimension, from 0 to 3, not {}", dimension);
  return dimension;
}

}  // namespace

void read_gmsh2_nodes(GmshInput& input, GmshContents& contents, bool parametric) {
  for (std::int64_t left = input.count_line("nodes"); left > 0; --left) {
    read_position(input, contents, read_node_tag(input));
    if (parametric) {
      const std::int64_t dimension = read_entity_dimension(input);
      input.integer("an entity's tag");
      input.skip_reals(dimension == 3 ? 0 : dimension, "a parametric coordinate");
    }
    input.end_record();
  }
}

void read_gmsh2_elements(GmshInput& input, GmshContents& contents) {
  std::int64_t left = input.count_line("elements");
  while (input.is_binary() && left > 0) left -= read_gmsh2_binary_block(input, contents, left);
  for (; left > 0; --left) {
    input.start_record();
    GmshElement element{input.size("another element's number"), input.integer("an element's type")};
    read_element_tags(input, input.integer("the number of tags"), element);
    read_element_nodes(input, contents, element);
  }
}

void read_gmsh4_entities(GmshInput& input, GmshContents& contents) {
  input.start_record();
  std::array<std::int64_t, 4> counts{};
  for (std::int64_t& count : counts) count = input.count("entities");
  input.end_record();
  for (int dimension = 0; dimension < 4; ++dimension) {
    for (std::int64_t left = counts[dimension]; left > 0; --left)
      read_gmsh4_entity(input, contents.layers[dimension], dimension == 0);
  }
}

void read_gmsh4_nodes(GmshInput& input, GmshContents& contents) {
  for (std::int64_t blocks = read_gmsh4_totals(input, "nodes"); blocks > 0; --blocks) {
    input.start_record();
    const std::int64_t dimension = read_entity_dimension(input);
    input.integer("an entity's tag");
    const bool parametric = input.integer("0, or 1 for parametric nodes") != 0;
    const std::int64_t count = input.count("nodes");
    input.end_record();
    std::vector<std::int64_t> tags;  // grown as they are read, since the count may be false
    while (std::ssize(tags) < count) tags.push_back(read_node_tag(input));
    for (const std::int64_t tag : tags) {
      input.start_record();
      read_position(input, contents, tag);
      input.skip_reals(parametric ? dimension : 0, "a parametric coordinate");
      input.end_record();
    }
  }
}

void read_gmsh4_elements(GmshInput& input, GmshContents& contents) {
  for (std::int64_t blocks = read_gmsh4_totals(input, "elements"); blocks > 0; --blocks) {
    input.start_record();
    read_entity_dimension(input);
    const std::int64_t entity = input.integer("an entity's tag");
    const std::int64_t type = input.integer("an element's type");
    const std::int64_t count = input.count("elements");
    input.end_record();
    for (std::int64_t index = 0; index < count; ++index) {
      input.start_record();
      read_element_nodes(input, contents, {input.size("another element's number"), type, entity});
    }
  }
}

}  // namespace sim::client
