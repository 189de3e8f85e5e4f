#pragma once

#include <string>
#include <vector>

#include "client/formats/message_syntax.h"
#include "client/overrides.h"

namespace sim::testing {

using Changes = std::vector<std::string>;

/// A problem from its text, changed as by --set.
inline v1::Problem problem_from(const std::string& text, const Changes& changes = {}) {
  v1::Problem problem;
  client::parse_text(text, problem);
  for (const std::string& assignment : changes) client::apply_override(problem, assignment);
  return problem;
}

/// A small valid problem of advection.
inline v1::Problem small_problem(const Changes& changes = {}) {
  return problem_from(R"(
    grid { cells: [16, 8] length: [2, 1] }
    time { step: 0.0625 steps: 10 }
    advection { ink { formula: "x*y" } u { constant: 1 } v { formula: "-x/2" } })",
                      changes);
}

}  // namespace sim::testing
