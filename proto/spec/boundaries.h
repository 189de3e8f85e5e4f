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

/// The index into kSideNames of each name in turn. Refuses a side that is not a wall of the grid, or is named twice.
class SideReader {
 public:
  SideReader(const Grid& grid, std::string path) : grid_(grid), path_(std::move(path)) {}

  int read(const std::string& name);

 private:
  Grid grid_;
  std::string path_;
  std::array<bool, 6> named_{};
};

/// The condition of each side that is named.
std::vector<SideCondition> read_boundaries(const google::protobuf::RepeatedPtrField<v1::Boundary>& boundaries,
                                           const Grid& grid, const std::string& path);

}  // namespace sim::spec
