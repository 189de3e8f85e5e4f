#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/v1/job_service.pb.h"

namespace sim::client {

/// Paths that take each of the values together.
struct SweepAxis {
  std::vector<std::string> paths;
  std::vector<std::string> values;
  std::map<std::string, std::vector<std::string>>
      notes{};  ///< more columns of the record, each with a text for each value
};

/// PATH=A,B,C. A comma within brackets or quotes does not split, and quotes around a whole value are dropped.
SweepAxis parse_sweep(const std::string& text);

/// The axes' paths, and a member for each combination of their values, with the last axis changing fastest. Refuses a
/// path that is swept twice, and too many members. Without axes, the one member is the problem itself.
v1::SubmitGroupRequest expand_sweep(const v1::Problem& problem, const std::vector<SweepAxis>& axes);

}  // namespace sim::client
