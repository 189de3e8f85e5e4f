#pragma once

// What the calls of ContestService do to contests.

#include <string>

#include "server/access/caller.h"
#include "server/daemon/parts.h"
#include "server/grader/contest_table.h"
#include "sim/v1/contest_service.pb.h"

namespace sim {

[[nodiscard]] inline bool teaches(const Caller& caller, const v1::Contest& contest) {
  return caller.may_see(contest.teacher());
}

/// `action` completes "only its teacher may ...".
void expect_teacher(const Caller& caller, const v1::Contest& contest, const char* action);

/// Whole. Throws kNotFound unless the caller teaches it or may enter it.
StoredContest visible_contest(const Parts& parts, const Caller& caller, const std::string& name);

v1::Job prepare_problem(const Parts& parts, const Caller& caller, const v1::PrepareProblemRequest& request);
v1::Contest create_contest(const Parts& parts, const Caller& caller, const v1::CreateContestRequest& request);
v1::Contest get_contest(const Parts& parts, const Caller& caller, const v1::GetContestRequest& request);
v1::ListContestsResponse list_contests(const Parts& parts, const Caller& caller,
                                       const v1::ListContestsRequest& request);
v1::Contest extend_deadline(const Parts& parts, const Caller& caller, const v1::ExtendDeadlineRequest& request);
v1::Contest delete_contest(const Parts& parts, const Caller& caller, const v1::DeleteContestRequest& request);

/// The contests that the user teaches, and the entries that they have sent.
bool has_contest_work(const Parts& parts, const std::string& user);
void delete_contest_work(const Parts& parts, const std::string& user);

}  // namespace sim
