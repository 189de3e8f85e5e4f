#pragma once

// Each adds the body of one section of a Gmsh file to the contents.

#include "client/formats/gmsh_contents.h"
#include "client/formats/gmsh_input.h"

namespace sim::client {

void read_gmsh2_nodes(GmshInput& input, GmshContents& contents, bool parametric);
void read_gmsh2_elements(GmshInput& input, GmshContents& contents);

void read_gmsh4_entities(GmshInput& input, GmshContents& contents);
void read_gmsh4_nodes(GmshInput& input, GmshContents& contents);
void read_gmsh4_elements(GmshInput& input, GmshContents& contents);

}  // namespace sim::client
