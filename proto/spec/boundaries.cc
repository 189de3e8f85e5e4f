#include "proto/spec/boundaries.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <utility>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::spec {

int SideReader::read(const std::string& name) {
  const auto sides = std::span(kSideNames).first(std::size_t{2} * grid_.dimensions);
  const auto side = static_cast<int>(std::ranges::find(sides, name) - sides.begin());
  if (side == std::ssize(sides))
    refuse("{}.on: {} is not a side; the sides are {}", path_, quote(name), fmt::join(sides, ", "));
  if (grid_.periodic.at(side / 2)) refuse("{}.on: {} is not a wall, as grid.periodic has that axis", path_, name);
  if (std::exchange(named_.at(side), true)) refuse("{}.on: {} has two conditions", path_, name);
  return side;
}

std::vector<SideCondition> read_boundaries(const google::protobuf::RepeatedPtrField<v1::Boundary>& boundaries,
                                           const Grid& grid, const std::string& path) {
  SideReader sides(grid, path);
  std::vector<SideCondition> conditions;
  for (const v1::Boundary& boundary : boundaries) {
    if (boundary.on().empty() || boundary.condition_case() == v1::Boundary::CONDITION_NOT_SET) {
      refuse(R"({}: give sides and a value or a flux, such as {{ on: "x_low" value {{ constant: 1 }} }})", path);
    }
    for (const std::string& name : boundary.on()) conditions.push_back({sides.read(name), &boundary});
  }
  return conditions;
}

}  // namespace sim::spec
