#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/result_folder.h"
#include "client/simctl/session.h"
#include "kernels/core/stopwatch.h"

namespace sim::simctl {

/// Where a command's wall time went, for --timings.
class Stages {
 public:
  /// Ends the stage in progress.
  void end(std::string name) { stages_.emplace_back(std::move(name), current_.lap()); }

  /// Ends a stage that was spent waiting for the job, split up as the server measured it.
  void end_waiting_for(const v1::Job& job);

  void print(Console& console) const;

 private:
  Stopwatch current_;
  std::vector<std::pair<std::string, double>> stages_;
};

struct FollowPlan {
  /// More for a job's summary.
  struct Addition {
    std::string key;  ///< of `json`, within the job's; empty if there is nothing to add
    std::string json;
    std::string text;
    Exit exit = Exit::kDone;
  };
  struct Sequel {
    /// Once the job has ended and its results are in the folder.
    std::function<Addition(const v1::Job& job, const fs::path& folder)> run;
    std::string advice;  ///< to add to the job's, for a user who leaves before that
  };

  bool show_progress = true;
  bool fetch = false;  ///< into --out, or the default folder
  bool summarize = true;
  std::string origin{};  ///< the problem's file, to name if its data is refused
  Sequel sequel{};
};

/// Stays with a job or group until it ends, prints its summary, and returns the exit status that it earns.
Exit follow(Session& session, const v1::Job& job, const FollowPlan& plan, Stages stages = {});
/// Its kinds.
Exit follow_job(Session& session, const v1::Job& job, const FollowPlan& plan, Stages stages);
Exit follow_group(Session& session, const v1::Job& group, const FollowPlan& plan, Stages stages);
Exit follow_entry(Session& session, const std::string& id, const std::string& job_id, bool show_progress);

/// How to come back to it. `folder` is empty if it was not being fetched.
std::string parting_advice(const Session& session, const v1::Job& job, const fs::path& folder);

}  // namespace sim::simctl
