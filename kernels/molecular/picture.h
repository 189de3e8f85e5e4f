#pragma once

#include "kernels/field/picture.h"
#include "kernels/molecular/problem.h"

namespace sim::molecular {

/// Draws the atoms as balls of diameter σ, as seen from high z with y upward, in memory that the picture bounds. They
/// are coloured by the length of their `vectors` if there are any, and otherwise by z.
Picture draw_atoms(const Problem& problem, ArraySource& positions, ArraySource* vectors,
                   int most_side = kMaxPictureSide);

}  // namespace sim::molecular
