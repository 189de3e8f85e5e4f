#pragma once

#include <string>
#include <vector>

#include "sim/v1/job.pb.h"

namespace sim::client {

/// The text of sweep.csv: a row for each of the group's jobs, with its settings, outcome and metrics.
std::string format_sweep_table(const v1::Job& group, const std::vector<v1::Job>& members);

/// The group's summary as JSON, with its jobs under "jobs".
std::string group_to_json(const v1::Job& group, const std::vector<v1::Job>& members);

}  // namespace sim::client
