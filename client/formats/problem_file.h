#pragma once

#include "kernels/core/file.h"
#include "sim/v1/contest.pb.h"
#include "sim/v1/problem.pb.h"

namespace sim::client {

/// Reads a problem in the format that the file's ending names: .pb, .txtpb, .pbtxt, .textproto or .json.
/// Refuses a malformed one, naming the file, and the line and column where the format has them.
v1::Problem read_problem(const fs::path& path);
/// Likewise.
v1::Contest read_contest(const fs::path& path);

/// Replaces the file at `path` in one step.
void write_problem(const fs::path& path, const v1::Problem& problem);

}  // namespace sim::client
