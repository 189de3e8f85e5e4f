#pragma once

// Arguments that may be a job, a folder or a file.

#include <string>

#include "client/simctl/session.h"
#include "proto/spec/messages.h"

namespace sim::simctl {

/// An operand is a path if it exists or could not be a job's id.
bool names_a_job(const std::string& operand);

FieldSet open_operand(Session& session, const std::string& operand);

/// Puts its fields among the caller's arrays on the server.
spec::ArrayMessages upload_operand(Session& session, const std::string& operand);

/// Refuses a --tolerance that no comparison could use.
void expect_tolerance(const Options& options);

}  // namespace sim::simctl
