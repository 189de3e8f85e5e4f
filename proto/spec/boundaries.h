#pragma once

#include <string>
#include <vector>

#include "kernels/field/grid.h"
#include "sim/v1/boundary.pb.h"

namespace sim::spec {

struct SideCondition {
  int side;  ///< an index into kSideNames
  const v1::Boundary* given;
};

/// The condition of each side that is named. Refuses a side that is not a wall of the grid, or is named twice.
std::vector<SideCondition> read_boundaries(const google::protobuf::RepeatedPtrField<v1::Boundary>& boundaries,
                                           const Grid& grid, const std::string& path);

}  // namespace sim::spec
