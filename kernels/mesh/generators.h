#pragma once

#include "kernels/mesh/source.h"

namespace sim::mesh {

Outline outline_of(const Box& box);
/// The points run along x first; the apexes of pyramids come last.
Mesh make_mesh(const Box& box);

Outline outline_of(const Airfoil& airfoil);
/// The points run ring by ring, from the trailing edge over the top.
Mesh make_mesh(const Airfoil& airfoil);

}  // namespace sim::mesh
