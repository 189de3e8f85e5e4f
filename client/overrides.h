#pragma once

#include <string>

#include "sim/v1/problem.pb.h"

namespace sim::client {

/// Applies one PATH=VALUE, such as time.steps=100, grid.cells=[512,512], parameters.rho=2, precision=float64 or
/// advection.u.formula=-y. Text is taken as it stands, and other values as the text format spells them. A list or a
/// message is replaced whole. A refusal names the `option`.
void apply_override(v1::Problem& problem, const std::string& assignment, const char* option = "--set");

}  // namespace sim::client
