#pragma once

#include <string_view>

#include "kernels/mesh/mesh.h"

namespace sim::client {

/// Version 2.2 or 4.1, in text or binary. Only mesh::find_boundary() checks that the cells are sound.
mesh::Mesh parse_gmsh(std::string_view bytes);

}  // namespace sim::client
