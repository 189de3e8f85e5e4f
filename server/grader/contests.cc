// Seeing, changing and deleting contests.

#include "server/grader/contests.h"

#include <spdlog/spdlog.h>

#include "proto/spec/contests.h"
#include "server/access/users.h"
#include "server/queue/job_queue.h"
#include "server/store/collector.h"
#include "server/store/paging.h"

namespace sim {
namespace {

bool may_enter(const Caller& caller, const v1::Contest& contest) {
  return teaches(caller, contest) || contest.student().empty() || spec::lists_student(contest, caller.name);
}

v1::Contest as_seen_by(const Caller& caller, v1::Contest contest) {
  if (teaches(caller, contest)) return contest;
  contest.clear_student();
  for (const auto& [student, deadline] : std::exchange(*contest.mutable_extensions(), {})) {
    if (student == caller.name) (*contest.mutable_extensions())[student] = deadline;
  }
  for (v1::ContestProblem& problem : *contest.mutable_problem()) {
    if (!problem.hidden()) continue;
    problem.clear_key();
    problem.clear_name();
    problem.clear_cells();
    problem.clear_steps();
  }
  return contest;
}

void stop_grading(const Parts& parts, const v1::Entry& entry) try {
  if (entry.state() == v1::Job::QUEUED || entry.state() == v1::Job::RUNNING)
    parts.queue.cancel(entry.job_id(), "its entry is deleted");
} catch (const Error& error) {
  if (error.reason() != Reason::kWrongState && error.reason() != Reason::kNotFound) throw;  // else it has just ended
}

void remove_contest(const Parts& parts, const std::string& name) {
  parts.contests.for_each_entry(name, "", 0, [&](const v1::Entry& entry, std::int64_t /*place*/) {
    stop_grading(parts, entry);
    return true;
  });
  parts.contests.remove(name);
}

}  // namespace

void expect_teacher(const Caller& caller, const v1::Contest& contest, const char* action) {
  if (teaches(caller, contest)) return;
  fail(Reason::kPermissionDenied, "only {}, who teaches {}, may {}", contest.teacher(), contest.name(), action);
}

StoredContest visible_contest(const Parts& parts, const Caller& caller, const std::string& name) {
  StoredContest stored = parts.contests.get(name);
  if (!may_enter(caller, stored.contest())) fail_without_contest(name);
  return stored;
}

v1::Contest get_contest(const Parts& parts, const Caller& caller, const v1::GetContestRequest& request) {
  return as_seen_by(caller, visible_contest(parts, caller, request.name()).contest());
}

v1::ListContestsResponse list_contests(const Parts& parts, const Caller& caller,
                                       const v1::ListContestsRequest& request) {
  const int size = page_size(request.page_size());
  v1::ListContestsResponse page;
  std::size_t bytes = 0;
  for (const std::string& name : parts.contests.names_after(request.page_token())) {
    const std::optional<StoredContest> stored = parts.contests.find(name);
    if (!stored || !may_enter(caller, stored->contest())) continue;
    if (page.contests_size() == size || bytes > kMostPageBytes) {
      page.set_next_page_token(page.contests().rbegin()->name());
      break;
    }
    v1::Contest& contest = *page.add_contests() = as_seen_by(caller, stored->contest());
    contest.clear_student();
    contest.clear_extensions();
    bytes += contest.ByteSizeLong();
  }
  return page;
}

v1::Contest extend_deadline(const Parts& parts, const Caller& caller, const v1::ExtendDeadlineRequest& request) {
  expect_teacher(caller, visible_contest(parts, caller, request.contest()).contest(), "extend a deadline");
  const std::string student = parts.users.get(request.student()).name();
  const std::string deadline = request.deadline().empty() ? "" : spec::tidy_deadline(request.deadline());
  StoredContest stored;
  parts.contests.together([&] {
    stored = parts.contests.get(request.contest());
    v1::Contest& contest = *stored.mutable_contest();
    contest.mutable_extensions()->erase(student);
    if (!deadline.empty()) {
      if (contest.deadline().empty()) refuse("{} has no deadline", contest.name());
      if (!may_enter({.name = student}, contest)) refuse("{} is not among the students of {}", student, contest.name());
      if (spec::deadline_microseconds(deadline) <= spec::deadline_microseconds(contest.deadline()))
        refuse("{} is not after the contest's deadline, {}", deadline, contest.deadline());
      (*contest.mutable_extensions())[student] = deadline;
    }
    parts.contests.put(stored);
  });
  spdlog::info("user={} set the deadline of {} in {} to {}", caller.name, student, stored.contest().name(),
               deadline.empty() ? "the contest's" : deadline);
  return stored.contest();
}

v1::Contest delete_contest(const Parts& parts, const Caller& caller, const v1::DeleteContestRequest& request) {
  v1::Contest contest = visible_contest(parts, caller, request.name()).contest();
  expect_teacher(caller, contest, "delete it");
  if (!request.force()) {
    parts.contests.for_each_entry(contest.name(), "", 0, [&](const v1::Entry&, std::int64_t) -> bool {
      fail(Reason::kWrongState, "{} has entries; --force deletes them, with their grades", contest.name());
    });
  }
  remove_contest(parts, contest.name());
  parts.collector.collect_released();
  spdlog::info("user={} deleted the contest {}", caller.name, contest.name());
  return contest;
}

bool has_contest_work(const Parts& parts, const std::string& user) {
  return !parts.contests.taught_by(user).empty() || !parts.contests.entries_sent_by(user).empty();
}

void delete_contest_work(const Parts& parts, const std::string& user) {
  for (const std::string& name : parts.contests.taught_by(user)) remove_contest(parts, name);
  for (const std::string& id : parts.contests.entries_sent_by(user)) {
    if (const std::optional<StoredEntry> stored = parts.contests.find_entry(id)) stop_grading(parts, stored->entry());
    parts.contests.remove_entry(id);
  }
  parts.collector.collect_released();
}

}  // namespace sim
