#pragma once

// What a contest's settings mean.

#include <cstdint>
#include <string>

#include "proto/spec/spec.h"
#include "sim/v1/job.pb.h"
#include "sim/worker/v1/judging.pb.h"

namespace sim::spec {

/// With its defaults filled in, but for tolerances and those that depend on the host. Refuses a setting out of range,
/// naming it. It does not look at where the problems come from.
v1::Contest interpret_contest(v1::Contest contest);

/// As a job of ContestService.PrepareProblem has it. Refuses one that the toolkit's `struct problem` cannot hold.
v1::Problem as_contest_problem(v1::Problem problem);

/// In any case of letters.
bool lists_student(const v1::Contest& contest, const std::string& name);

/// For a contest that is there, and may not be replaced.
[[noreturn]] void fail_as_taken(const v1::Contest& contest);

/// In RFC 3339's strict form. Refuses a time without an offset from UTC.
std::string tidy_deadline(const std::string& text);
/// Of a tidy one, since 1970.
std::int64_t deadline_microseconds(const std::string& deadline);

/// A job of ContestService.PrepareProblem keeps what it has made as its fields and metrics.
void to_results(const worker::v1::PreparedProblem& prepared, google::protobuf::Map<std::string, v1::Array>& fields,
                google::protobuf::Map<std::string, double>& metrics);
worker::v1::PreparedProblem prepared_by(const v1::Job& job);

/// Refuses a problem on which a wrong method would pass.
void expect_discerning(const worker::v1::PreparedProblem& prepared, double tolerance);

}  // namespace sim::spec
