#pragma once

// What the readers of all formats build a mesh with.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/mesh/mesh.h"

namespace sim::client {

/// Refuses a count of `things` that is negative, or past mesh::kMaxCount.
void check_mesh_count(std::int64_t count, std::string_view things);

void check_coordinates(const mesh::Point& point);

/// Of elements with the same corners, in whatever order, keeps the first.
void drop_repeats(mesh::Elements& elements, std::vector<std::int64_t>& numbers);

/// Groups of faces, in the order in which they were first named.
class MeshGroups {
 public:
  /// Of the group of that name, which is added if it is new. Bytes that are not UTF-8 become U+FFFD.
  int index_of(const std::string& name);
  void add_face(int group, mesh::Corners corners, std::int64_t number);
  /// Those that have faces, with each face once.
  [[nodiscard]] std::vector<mesh::Group> take() &&;

 private:
  std::vector<mesh::Group> groups_;
  std::vector<std::string> given_names_;
  std::map<std::string, int> indices_;
};

}  // namespace sim::client
