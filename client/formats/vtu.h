#pragma once

#include "kernels/core/file.h"
#include "kernels/field/array.h"
#include "kernels/mesh/mesh.h"

namespace sim::client {

/// Writes a sound mesh as VTK's unstructured grid, for ParaView, in bounded memory. The file appears whole or not at
/// all. A field has the shape (n), (n, 2) or (n, 3) and keeps its precision; a vector in 2D gets a z of 0.
void write_vtu(const fs::path& path, const mesh::Mesh& mesh, const FieldSet& point_fields,
               const FieldSet& cell_fields = {});

/// The same for loose points, of shape (n, 3).
void write_vtu(const fs::path& path, ArraySource& positions, const FieldSet& fields);

}  // namespace sim::client
