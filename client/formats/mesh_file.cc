#include "client/formats/mesh_file.h"

#include "client/formats/gmsh.h"
#include "client/formats/scanner.h"
#include "client/formats/su2.h"
#include "kernels/core/fail.h"
#include "kernels/mesh/topology.h"

namespace sim::client {
namespace {

mesh::Mesh parse_either_format(std::string_view bytes) {
  if (bytes.empty()) refuse("the file is empty");
  for (Scanner scanner(bytes); scanner.find_word(); scanner.skip_line()) {
    const std::string_view word = scanner.word();
    if (word == "$MeshFormat" || word == "$Nodes" || word == "$NOD") return parse_gmsh(bytes);
    if (word == "NDIME" || word == "NELEM" || word == "NPOIN") return parse_su2(bytes);
  }
  refuse("not a mesh from Gmsh or SU2: no line of UTF-8 text starts with $MeshFormat or NDIME=");
}

}  // namespace

mesh::Mesh parse_mesh(std::string_view bytes) {
  mesh::Mesh parsed = parse_either_format(bytes);
  mesh::find_boundary(parsed);
  return parsed;
}

mesh::Mesh read_mesh(const fs::path& path) {
  const std::string bytes = read_file(path, kMaxMeshFileBytes);
  return within(path.string(), [&] { return parse_mesh(bytes); });
}

}  // namespace sim::client
