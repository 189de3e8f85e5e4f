#pragma once

#include <string>
#include <vector>

#include "client/formats/message_syntax.h"
#include "client/overrides.h"

namespace sim::testing {

/// A small valid problem, changed as by --set.
inline v1::Problem small_problem(const std::vector<std::string>& overrides = {}) {
  v1::Problem problem;
  client::parse_text(R"(
    grid { cells: [16, 8] length: [2, 1] }
    time { step: 0.0625 steps: 10 }
    advection { ink { formula: "x*y" } u { constant: 1 } v { formula: "-x/2" } })",
                     problem);
  for (const std::string& assignment : overrides) client::apply_override(problem, assignment);
  return problem;
}

}  // namespace sim::testing
