#pragma once

#include <google/protobuf/map.h>
#include <google/protobuf/repeated_ptr_field.h>

#include <cstdint>
#include <string>

namespace sim::spec {

constexpr int kMaxGroupJobs = 10'000;
constexpr int kMaxGroupBytes = 32 << 20;

using SweptPaths = google::protobuf::RepeatedPtrField<std::string>;
using SweptValues = google::protobuf::Map<std::string, std::string>;

void expect_group_size(std::int64_t jobs);

/// "007": at least three digits, and as many as the last index of the group has.
std::string format_index(int index, int last_index = 0);

/// "parameters.rho=2, seed=1".
std::string format_settings(const SweptPaths& paths, const SweptValues& values);

/// "job 007 (parameters.rho=2, seed=1)".
std::string describe_member(int index, const SweptPaths& paths, const SweptValues& values);

}  // namespace sim::spec
