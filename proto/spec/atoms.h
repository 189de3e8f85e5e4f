#pragma once

#include <string_view>

#include "kernels/molecular/problem.h"
#include "sim/v1/problem.pb.h"

namespace sim::spec {

/// Refuses what is invalid, naming the field.
molecular::Atoms read_atoms(const v1::Problem& problem);

/// False if they are another job's result, whose shape only a server knows. Until it has said, they count as one atom.
bool is_counted_yet(const v1::Atoms& atoms);

/// Whether Atoms.element may be this.
bool is_element(std::string_view name);

}  // namespace sim::spec
