#pragma once

#include <string_view>

#include "kernels/molecular/problem.h"
#include "sim/v1/problem.pb.h"

namespace sim::spec {

/// Refuses what is invalid, naming the field.
molecular::Atoms read_atoms(const v1::Problem& problem);

/// Whether Atoms.element may be this.
bool is_element(std::string_view name);

}  // namespace sim::spec
