#include "proto/spec/boundaries.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::spec {

std::vector<SideCondition> read_boundaries(const google::protobuf::RepeatedPtrField<v1::Boundary>& boundaries,
                                           const Grid& grid, const std::string& path) {
  const auto sides = std::span(kSideNames).first(std::size_t{2} * grid.dimensions);
  std::vector<SideCondition> conditions;
  for (const v1::Boundary& boundary : boundaries) {
    if (boundary.on().empty() || boundary.condition_case() == v1::Boundary::CONDITION_NOT_SET) {
      refuse(R"({}: give sides and a value or a flux, such as {{ on: "x_low" value {{ constant: 1 }} }})", path);
    }
    for (const std::string& name : boundary.on()) {
      const auto side = static_cast<int>(std::ranges::find(sides, name) - sides.begin());
      if (side == std::ssize(sides))
        refuse("{}.on: {} is not a side; the sides are {}", path, quote(name), fmt::join(sides, ", "));
      if (grid.periodic.at(side / 2)) refuse("{}.on: {} is not a wall, as grid.periodic has that axis", path, name);
      if (std::ranges::count(conditions, side, &SideCondition::side) > 0)
        refuse("{}.on: {} has two conditions", path, name);
      conditions.push_back({side, &boundary});
    }
  }
  return conditions;
}

}  // namespace sim::spec
