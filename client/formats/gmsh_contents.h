#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "client/formats/gmsh_node_index.h"
#include "kernels/mesh/mesh.h"

namespace sim::client {

/// The elements of one dimension, and what a Gmsh file says of their groups.
struct GmshLayer {
  /// Elements that follow each other in the same entity and group.
  struct Run {
    std::int64_t entity;
    std::int64_t physical;  ///< 0 for none; version 4 has `physicals_of_entities` instead
    int first;
    int count;
  };

  mesh::Elements elements;
  std::vector<std::int64_t> numbers;
  std::vector<Run> runs;
  std::map<std::int64_t, std::vector<std::int64_t>> physicals_of_entities;
  std::map<std::int64_t, std::string> physical_names;
};

/// What the sections of a Gmsh file hold, in either version.
struct GmshContents {
  std::vector<mesh::Point> points;
  GmshNodeIndex nodes;
  std::array<GmshLayer, 4> layers;  ///< by dimension
};

/// Takes the highest dimension for cells and the next for groups. Refuses a mesh that is neither flat nor solid.
mesh::Mesh assemble_mesh(GmshContents contents);

}  // namespace sim::client
