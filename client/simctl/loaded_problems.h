#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "client/input_files.h"
#include "client/simctl/options.h"
#include "proto/spec/spec.h"
#include "sim/v1/job_service.pb.h"

namespace sim::simctl {

/// With --set, and the options that stand for a field.
v1::Problem with_overrides(v1::Problem problem, const Options& options);

/// The problem that the command line gives, or those of its sweep, valid but for the values of their inputs.
class LoadedProblems {
 public:
  /// A group's jobs, or none if the id is not a group's.
  using GroupLookup = std::function<std::vector<v1::Job>(const std::string& id)>;

  /// An input that is a group's result is swept over that group's jobs.
  LoadedProblems(const Options& options, const GroupLookup& jobs_of);
  LoadedProblems(const LoadedProblems&) = delete;
  LoadedProblems& operator=(const LoadedProblems&) = delete;
  ~LoadedProblems() = default;

  [[nodiscard]] bool is_sweep() const { return !group_.header().paths().empty(); }
  [[nodiscard]] const v1::SubmitGroupRequest& group() const { return group_; }
  [[nodiscard]] const v1::Problem& first() const { return group_.members(0).problem(); }
  [[nodiscard]] v1::Problem& first() { return *group_.mutable_members(0)->mutable_problem(); }
  [[nodiscard]] client::InputFiles& files() { return files_; }

  /// That of the one which needs the most memory.
  [[nodiscard]] spec::Spec largest() const;
  /// Refuses what a solver would, in those that need at most `each_bytes` of memory, until they add up to `all_bytes`.
  /// Returns why it left any unchecked.
  std::string check_values(std::int64_t each_bytes, std::int64_t all_bytes) const;

 private:
  void within_member(int index, const std::function<void()>& action) const;

  v1::SubmitGroupRequest group_;
  client::InputFiles files_;
  std::vector<std::int64_t> memory_bytes_;
};

}  // namespace sim::simctl
