#pragma once

// Arguments that may be a job, a folder or a file.

#include <string>

#include "client/simctl/session.h"
#include "kernels/field/array.h"

namespace sim::simctl {

/// An operand is a path if it exists or could not be a job's id.
bool names_a_job(const std::string& operand);

FieldSet open_operand(Session& session, const std::string& operand);

}  // namespace sim::simctl
