#pragma once

#include "kernels/mesh/source.h"

namespace sim::mesh {

Outline outline_of(const Arrays& arrays);

/// Refuses an index that is not of a point, with its row.
Mesh read_arrays(const Arrays& arrays, const ArrayOpener& open_array);

}  // namespace sim::mesh
