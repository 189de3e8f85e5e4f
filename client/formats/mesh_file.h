#pragma once

// Meshes from Gmsh and SU2. docs/meshes.md says what is read and what is refused.

#include <cstdint>
#include <string_view>

#include "kernels/core/file.h"
#include "kernels/mesh/mesh.h"

namespace sim::client {

constexpr std::int64_t kMaxMeshFileBytes = std::int64_t{8} << 30;

/// Tells the format from the content, and checks all of the mesh. Points and cells keep the file's order.
mesh::Mesh parse_mesh(std::string_view bytes);

/// The same, with the path before any error.
mesh::Mesh read_mesh(const fs::path& path);

}  // namespace sim::client
