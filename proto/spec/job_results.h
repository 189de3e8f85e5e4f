#pragma once

// Inputs that are other jobs' results.

#include <string>
#include <vector>

#include "sim/v1/job.pb.h"

namespace sim::spec {

/// The jobs whose arrays the problem still lacks, each once.
std::vector<std::string> awaited_jobs(const v1::Problem& problem);

/// Gives the input the type and shape of that job's field. Refuses a field that the job does not store.
void describe_result(v1::JobResult& input, const v1::Job& job);

/// Whether the input has the array of the job and field that it names.
bool is_filled(const v1::JobResult& input);

/// Puts in the arrays of a job that has succeeded.
void fill_results(v1::Problem& problem, const v1::Job& job);

/// As the user wrote it.
v1::Problem without_result_arrays(v1::Problem problem);

}  // namespace sim::spec
