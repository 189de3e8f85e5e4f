// Making and replacing contests.

#include <fmt/ranges.h>
#include <google/protobuf/util/message_differencer.h>
#include <spdlog/spdlog.h>

#include <set>
#include <tuple>

#include "proto/spec/contests.h"
#include "proto/spec/messages.h"
#include "server/access/job_access.h"
#include "server/access/users.h"
#include "server/api/submission.h"
#include "server/config/settings.h"
#include "server/grader/contests.h"
#include "server/queue/job_queue.h"
#include "server/queue/transitions.h"

namespace sim {
namespace {

using worker::v1::PreparedProblem;

// u, v and the first ink, as floats, beside the reference.
constexpr double kStoredPerReferenceByte = 2.5;
constexpr double kMebibytesForCuda = 512;

void expect_may_teach(const Parts& parts, const Caller& caller) {
  const std::vector<std::string>& teachers = parts.settings.teachers;
  if (caller.admin || teachers.empty() || std::ranges::count(teachers, lower_case(caller.name), lower_case) > 0) return;
  fail(Reason::kPermissionDenied, "{} is not among this server's teachers; ask an admin", caller.name);
}

void expect_within_server(const Parts& parts, const v1::Contest& contest) {
  const v1::Limits& limits = parts.settings.limits;
  const double run_seconds = contest.time_limit_seconds() * contest.repeats() * contest.problem_size();
  if (limits.has_job_seconds() && std::max(run_seconds, contest.build_seconds()) > limits.job_seconds()) {
    refuse(
        "an entry's runs may take {:g} s and its build {:g} s, and the server's limit for a job is {:g} s; lower "
        "time_limit_seconds, repeats or build_seconds",
        run_seconds, contest.build_seconds(), limits.job_seconds());
  }
  const std::int64_t host_bytes = parts.queue.host_memory_bytes();
  if ((contest.memory_mebibytes() + contest.disk_mebibytes()) * (1 << 20) > static_cast<double>(host_bytes))
    refuse("memory_mebibytes and disk_mebibytes add up to more than the server's memory, {}", format_size(host_bytes));
}

// All that decides an entry's verdicts, but for the limits.
auto task_of(const v1::Contest& contest) {
  std::set<std::tuple<int, std::string, double>> task;
  for (const v1::ContestProblem& problem : contest.problem())
    task.emplace(problem.number(), problem.key(), problem.tolerance());
  return task;
}

// An admin may change another's contest, which stays theirs.
std::string teacher_for(const Parts& parts, const Caller& caller, const v1::CreateContestRequest& request) {
  const std::optional<StoredContest> old = parts.contests.find(request.contest().name());
  return old && caller.admin && request.replace() ? old->contest().teacher() : caller.name;
}

void expect_room_for_inputs(const v1::Contest& contest, const PreparedProblem& prepared) {
  const std::int64_t bytes = 4 * spec::from_message(prepared.ink()).info.bytes();
  if (contest.has_memory_mebibytes() && contest.memory_mebibytes() * (1 << 20) < 1.5 * static_cast<double>(bytes))
    refuse("memory_mebibytes leaves no room to solve it, as its inputs and answer alone take {}", format_size(bytes));
}

class Creation {
 public:
  Creation(const Parts& parts, const Caller& caller, const v1::CreateContestRequest& request)
      : parts_(parts), caller_(caller), request_(request) {
    expect_may_teach(parts, caller);
    v1::Contest& contest = *stored_.mutable_contest() = spec::interpret_contest(request.contest());
    contest.set_teacher(arrays_.owner());
    contest.clear_extensions();
    contest.clear_warnings();
    expect_within_server(parts, contest);
  }

  /// Empty if there is none.
  [[nodiscard]] StoredContest predecessor() const {
    StoredContest old = parts_.contests.find(name()).value_or(StoredContest());
    if (old.has_contest() && old.contest().teacher() != arrays_.owner())
      fail(Reason::kAlreadyExists, "another user has a contest called {}; choose another name", name());
    return old;
  }

  /// Without the keys of problems whose arrays are damaged, so that the client has them computed again.
  [[nodiscard]] v1::Contest reusable_part() const {
    const StoredContest old = predecessor();
    v1::Contest contest = old.contest();
    const auto is_there = [&](const StoredArray& array) { return arrays_.has(array.digest); };
    for (v1::ContestProblem& problem : *contest.mutable_problem()) {
      if (!std::ranges::all_of(spec::arrays_in(old.problems().at(problem.key())), is_there)) problem.clear_key();
    }
    return contest;
  }

  v1::Contest complete() {
    const StoredContest old = predecessor();
    for (v1::ContestProblem& problem : *stored_.mutable_contest()->mutable_problem())
      within(fmt::format("problem {}", problem.number()), [&] { take(problem, old); });
    parts_.contests.together([&] { succeed(predecessor().contest()); });
    parts_.collector.collect_released();
    spdlog::info("user={} made the contest {}, revision {}", caller_.name, name(), stored_.contest().revision());
    warn_of_rules();
    v1::Contest made = stored_.contest();
    made.mutable_warnings()->Assign(warnings_.begin(), warnings_.end());
    return made;
  }

 private:
  [[nodiscard]] const std::string& name() const { return stored_.contest().name(); }

  PreparedProblem find_prepared(v1::ContestProblem& problem, const StoredContest& old) {
    if (!problem.file().empty()) refuse("file: the server reads no files; give job_id");
    if (problem.job_id().empty()) {
      if (!old.problems().contains(problem.key())) refuse("give job_id, or the key of a problem that the contest has");
      return old.problems().at(problem.key());
    }
    if (caller_.name != arrays_.owner())
      fail(Reason::kWrongState, "only {} can give the contest a new problem, as it is kept among their arrays",
           arrays_.owner());
    const v1::Job job = visible_job(parts_, {.name = caller_.name}, problem.job_id());
    if (job.grading().stage() != v1::Grading::PREPARE || job.state() != v1::Job::SUCCEEDED)
      fail(Reason::kWrongState, "job_id: {} is not a job of PrepareProblem that has SUCCEEDED", job.id());
    problem.clear_job_id();
    problem.set_key(job.key());
    return spec::prepared_by(job);
  }

  void take(v1::ContestProblem& problem, const StoredContest& old) {
    const PreparedProblem prepared = find_prepared(problem, old);
    for (const StoredArray& array : spec::arrays_in(prepared)) {
      hold_.add(array.digest);
      (void)arrays_.open(array);
    }
    if (!problem.has_tolerance()) problem.set_tolerance(spec::kDefaultTolerance);
    expect_room_for_inputs(stored_.contest(), prepared);
    spec::expect_discerning(prepared, problem.tolerance());
    if (prepared.float32_error() > problem.tolerance() / 2) {
      warnings_.push_back(
          fmt::format("problem {}: right programs may fail, as our own float32 answer has a max rel error "
                      "of {:.3g} against a tolerance of {:g}",
                      problem.number(), prepared.float32_error(), problem.tolerance()));
    }
    problem.set_name(prepared.name());
    problem.mutable_cells()->Assign(prepared.ink().shape().rbegin(), prepared.ink().shape().rend());
    problem.set_steps(prepared.steps());
    (*stored_.mutable_problems())[problem.key()] = prepared;
  }

  void succeed(const v1::Contest& old) {
    v1::Contest& contest = *stored_.mutable_contest();
    if (!old.name().empty()) contest.set_name(old.name());
    *contest.mutable_extensions() = old.extensions();
    contest.set_revision(old.revision() + (task_of(old) == task_of(contest) ? 0 : 1));
    if (!old.name().empty() && !request_.replace() && !google::protobuf::util::MessageDifferencer::Equals(old, contest))
      spec::fail_as_taken(old);
    parts_.contests.put(stored_);
  }

  void warn_of_rules() {
    const v1::Contest& contest = stored_.contest();
    for (const v1::ContestProblem& problem : contest.problem()) {
      const auto twin = std::ranges::find_if(
          contest.problem(), [&](const auto& other) { return !other.hidden() && other.key() == problem.key(); });
      if (!problem.hidden() || twin == contest.problem().end()) continue;
      warnings_.push_back(
          fmt::format("problem {} is hidden, but the same as problem {}, so a program can bring its answer",
                      problem.number(), twin->number()));
    }
    if (contest.gpus() > 0 && contest.has_memory_mebibytes() && contest.memory_mebibytes() < kMebibytesForCuda)
      warnings_.emplace_back("memory_mebibytes may be too little for a program that uses CUDA");
    std::vector<std::string> strangers;
    std::ranges::copy_if(contest.student(), std::back_inserter(strangers),
                         [&](const std::string& student) { return !parts_.users.has(student); });
    if (!strangers.empty())
      warnings_.push_back("these students are not users yet: " +
                          shorten(fmt::to_string(fmt::join(strangers, ", ")), 400));
    if (!contest.deadline().empty() && spec::deadline_microseconds(contest.deadline()) < now_microseconds())
      warnings_.emplace_back("the deadline has passed");
  }

  const Parts& parts_;
  const Caller& caller_;
  const v1::CreateContestRequest& request_;
  ArrayStore& arrays_ = parts_.arrays.of(teacher_for(parts_, caller_, request_));
  Collector::Hold hold_{parts_.collector, arrays_};
  StoredContest stored_;
  std::vector<std::string> warnings_;
};

}  // namespace

v1::Job prepare_problem(const Parts& parts, const Caller& caller, const v1::PrepareProblemRequest& request) {
  expect_may_teach(parts, caller);
  Submission submission(parts, caller.name, request.request_id(), 0);
  v1::Job job = submission.draft(spec::as_contest_problem(request.problem()));
  job.mutable_grading()->set_stage(v1::Grading::PREPARE);
  job.set_result_bytes(std::llround(kStoredPerReferenceByte * static_cast<double>(job.result_bytes())));
  if (auto earlier = submission.repeated(job)) return std::move(*earlier);
  return admit_and_enqueue(submission, std::move(job), /*validate_only=*/false);
}

v1::Contest create_contest(const Parts& parts, const Caller& caller, const v1::CreateContestRequest& request) {
  Creation creation(parts, caller, request);
  return request.validate_only() ? creation.reusable_part() : creation.complete();
}

}  // namespace sim
