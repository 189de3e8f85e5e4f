#pragma once

#include <string>
#include <vector>

#include "client/simctl/console.h"
#include "client/simctl/reports.h"

namespace sim::simctl {

/// "2 succeeded, 1 running, 7 queued".
std::string describe_counts(const v1::Group& counts);

/// A row for each, with its settings and outcome.
std::string tabulate_members(const v1::Job& group, const std::vector<v1::Job>& members);

/// As a command's result: the summary, any `more` rows, and its jobs or, of a large group, the first that went wrong.
void print_group(Console& console, const v1::Job& group, const std::vector<v1::Job>& members, const Rows& more = {});

}  // namespace sim::simctl
