#pragma once

// How to solve a Poisson equation, for the kinds that have one.

#include <optional>
#include <string>

#include "kernels/elliptic/settings.h"
#include "sim/v1/poisson.pb.h"

namespace sim::spec {

/// Refuses more cells than one rank can have.
void expect_numbered(std::int64_t cells);
/// Refuses a grid whose spacings float64 cannot square.
void expect_solvable(const Grid& grid);

/// What is unset keeps its default. A refusal names the field, after `prefix`.
krylov::Goal read_goal(std::optional<double> tolerance, std::optional<int> max_iterations, const std::string& prefix);

elliptic::Method read_method(v1::Poisson::Method method, elliptic::Method fallback);
v1::Poisson::Method to_message(elliptic::Method method);

/// A message's optional field.
template <class Value>
std::optional<Value> if_given(bool given, Value value) {
  return given ? std::optional(value) : std::nullopt;
}

}  // namespace sim::spec
