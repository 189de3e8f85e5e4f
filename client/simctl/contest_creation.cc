// simctl contest create.

#include <map>

#include "client/formats/problem_file.h"
#include "client/input_files.h"
#include "client/simctl/commands.h"
#include "client/simctl/contest_reports.h"
#include "client/simctl/progress_view.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/contests.h"
#include "proto/spec/job_results.h"
#include "proto/spec/messages.h"

namespace sim::simctl {
namespace {

// The server would overwrite them without a word.
void refuse_fields_from(int first_number, const google::protobuf::Message& message) {
  std::vector<const google::protobuf::FieldDescriptor*> given;
  message.GetReflection()->ListFields(message, &given);
  if (given.empty() || given.back()->number() < first_number) return;
  refuse("{}: the server sets this; leave it out", given.back()->name());
}

// A contest's file, with the problems that it names.
class ContestFile {
 public:
  explicit ContestFile(const std::string& path) : path_(path), contest_(client::read_contest(path)) {
    within(path_, [&] {
      spec::interpret_contest(contest_);
      if (!contest_.extensions().empty()) refuse("extensions: give each with `simctl contest extend`");
      refuse_fields_from(v1::Contest::kTeacherFieldNumber, contest_);
    });
    for (v1::ContestProblem& rules : *contest_.mutable_problem()) blaming(rules, [&] { load(rules); });
  }

  [[nodiscard]] v1::Contest& contest() { return contest_; }
  [[nodiscard]] client::InputFiles& inputs() { return inputs_; }
  [[nodiscard]] const v1::Problem& problem_of(const v1::ContestProblem& rules) const {
    return problems_.at(rules.number());
  }

  void blaming(const v1::ContestProblem& rules, const std::function<void()>& action) const {
    within(fmt::format("{}: problem {}", path_, rules.number()), action);
  }

 private:
  void load(v1::ContestProblem& rules) {
    if (rules.file().empty() || rules.file().find('\0') != std::string::npos) refuse("file: give the problem's file");
    refuse_fields_from(v1::ContestProblem::kJobIdFieldNumber, rules);
    const fs::path file = fs::path(path_).parent_path() / rules.file();
    v1::Problem& problem = problems_[rules.number()] = client::read_problem(file);
    if (problem.name().empty()) problem.set_name(shorten(as_utf8(file.stem().string()), spec::kMaxNameBytes - 3));
    if (!rules.has_tolerance() && problem.check().has_tolerance()) rules.set_tolerance(problem.check().tolerance());
    within(file.string(), [&] {
      inputs_.add(problem, file.parent_path());
      spec::as_contest_problem(problem);
    });
    rules.clear_file();
  }

  std::string path_;
  v1::Contest contest_;
  std::map<int, v1::Problem> problems_;
  client::InputFiles inputs_;
};

// The jobs that compute references, one for each different problem. The contest takes their arrays over, so they go
// with this, whatever happens.
class ReferenceJobs {
 public:
  explicit ReferenceJobs(Session& session) : session_(session) {}
  ReferenceJobs(const ReferenceJobs&) = delete;
  ReferenceJobs& operator=(const ReferenceJobs&) = delete;

  ~ReferenceJobs() {
    try {
      for (const auto& [key, id] : ids_) session_.server().remove(id);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): `simctl list` shows what is left
    }
  }

  /// Waits for it, and returns its id.
  std::string compute(const v1::ContestProblem& rules, const v1::Problem& problem) {
    const std::string key = rules.key().empty() ? std::to_string(rules.number()) : rules.key();
    if (ids_.contains(key)) return ids_.at(key);
    session_.console().note(fmt::format("Computing the reference of problem {}", rules.number()));
    const std::string id = ids_[key] = session_.server().prepare_problem(problem).id();
    session_.set_parting_advice(
        fmt::format("the contest is not made; stop job {} with {}", id, session_.command("cancel " + id)));
    const v1::Job job = await_job(session_.server(), id, view_);
    if (job.has_error()) throw spec::from_message(job.error());
    if (job.state() != v1::Job::SUCCEEDED) fail(Reason::kCancelled, "job {} was cancelled", id);
    return id;
  }

 private:
  Session& session_;
  ProgressView view_{session_.console(), session_.console().interactive()};
  std::map<std::string, std::string> ids_;
};

}  // namespace

Exit create_contest(Session& session) {
  const Options& options = session.options();
  ContestFile file(options.file);
  const client::Client& server = session.server();
  const v1::Contest old = server.create_contest(file.contest(), options.force, /*validate_only=*/true);
  file.inputs().read_digests();
  ReferenceJobs jobs(session);
  bool uploaded = false;
  for (v1::ContestProblem& rules : *file.contest().mutable_problem()) {
    const v1::Problem& problem = file.problem_of(rules);
    rules.set_key(spec::awaited_jobs(problem).empty() ? spec::interpret(problem).key() : "");
    if (!rules.key().empty() && std::ranges::count(old.problem(), rules.key(), &v1::ContestProblem::key) > 0) continue;
    if (!old.name().empty() && !options.force) spec::fail_as_taken(old);
    if (!std::exchange(uploaded, true)) file.inputs().upload(server.arrays());
    file.blaming(rules, [&] { rules.set_job_id(jobs.compute(rules, problem)); });
  }
  const v1::Contest made = within(options.file, [&] { return server.create_contest(file.contest(), options.force); });
  for (const std::string& warning : made.warnings()) session.console().note("Warning: " + warning);
  if (old.revision() > 0 && made.revision() > old.revision())
    session.console().note("Note: the problems have changed, so no entry counts until " +
                           session.command("regrade " + made.name()));
  session.console().result(spec::to_json(made), describe_contest(made));
  return Exit::kDone;
}

}  // namespace sim::simctl
