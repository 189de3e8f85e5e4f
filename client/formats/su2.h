#pragma once

#include <string_view>

#include "kernels/mesh/mesh.h"

namespace sim::client {

/// Text, of one zone. Only mesh::find_boundary() checks that the cells are sound.
mesh::Mesh parse_su2(std::string_view bytes);

}  // namespace sim::client
