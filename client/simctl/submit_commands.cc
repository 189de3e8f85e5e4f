// The commands that queue jobs.

#include <nlohmann/json.hpp>

#include "client/formats/problem_file.h"
#include "client/overrides.h"
#include "client/result_files.h"
#include "client/simctl/commands.h"
#include "client/simctl/follow.h"
#include "client/simctl/loaded_problems.h"
#include "client/simctl/operands.h"
#include "client/simctl/verification.h"
#include "client/sweep_table.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/groups.h"
#include "proto/spec/messages.h"
#include "proto/spec/resume.h"

namespace sim::simctl {
namespace {

constexpr std::int64_t kBytesWorthANote = 64 << 20;
constexpr std::int64_t kMostBytesToCheckAtOnce = 4 << 20;  // a few milliseconds; a worker checks larger jobs
constexpr std::int64_t kMostBytesToCheckInASweep = 256 << 20;

// Names the file in a refusal, but not where the trouble is the connection or the server.
template <class Action>
decltype(auto) blaming(const std::string& file, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    if (exit_for(error.reason()) != Exit::kBadInput) throw;
    throw Error(error.reason(), file + ": " + error.what());
  }
}

// Those of one job, or of a group.
class PlannedResults {
 public:
  explicit PlannedResults(const Options& options, const client::InputFiles* inputs = nullptr)
      : options_(options), inputs_(inputs) {}

  void expect_room(const v1::Problem& problem, const std::string& subfolder = "") const {
    v1::Job draft;
    *draft.mutable_problem() = problem;
    expect_room(draft, subfolder);
  }

  void expect_room(const v1::SubmitGroupRequest& group, const std::vector<std::string>& subfolders) const {
    v1::Job draft;
    draft.mutable_group();
    expect_room(draft, "");
    for (int index = 0; index < group.members_size() && !options_.out.empty(); ++index)
      expect_room(group.members(index).problem(), subfolders[index]);
  }

 private:
  void expect_room(const v1::Job& draft, const std::string& subfolder) const {
    if (options_.detach) return;
    if (options_.out.empty()) {
      client::expect_free_folder(".", draft, /*force=*/true);  // NAME-ID will be new, so this only has to be writable
      return;
    }
    const fs::path folder = subfolder.empty() ? fs::path(options_.out) : fs::path(options_.out) / subfolder;
    if (inputs_ != nullptr && !inputs_->empty()) {
      for (const fs::path& file : client::files_to_clear(folder, draft)) inputs_->expect_not_an_input(file);
    }
    client::expect_free_folder(folder, draft, options_.force);
    if (options_.exports.hdf5) client::expect_room_for_hdf5(folder);
  }

  const Options& options_;
  const client::InputFiles* inputs_;
};

void expect_room_for_results(LoadedProblems& loaded, const Options& options) {
  const PlannedResults results(options, &loaded.files());
  if (!loaded.is_sweep()) {
    results.expect_room(loaded.first());
    return;
  }
  const int size = loaded.group().members_size();
  std::vector<std::string> subfolders(size);
  for (int index = 0; index < size; ++index) subfolders[index] = spec::format_index(index, size - 1);
  results.expect_room(loaded.group(), subfolders);
}

std::vector<v1::Job> jobs_of_group(Session& session, const std::string& id) {
  return session.server().get(id).has_group() ? session.server().members(id) : std::vector<v1::Job>();
}

// `validate` asks the server whether it would take the problems.
void send_inputs(Session& session, client::InputFiles& files, const std::function<void()>& validate, Stages& stages) {
  if (files.empty()) return;
  validate();  // before the slow part
  if (files.bytes() >= kBytesWorthANote)
    session.console().note(fmt::format("Sending {} of inputs", format_size(files.bytes())));
  files.read_digests();
  stages.end("check and hash inputs");
  validate();  // now it can tell whether those that it lacks fit the quota
  files.upload(session.server().arrays());
  stages.end("upload");
}

v1::Job send(Session& session, LoadedProblems& loaded, Stages& stages) {
  const client::Client& server = session.server();
  const auto ask = [&](bool validate_only) {
    return loaded.is_sweep() ? server.submit_group(loaded.group(), validate_only)
                             : server.submit(loaded.first(), loaded.group().header().priority(), validate_only);
  };
  client::InputFiles& files = loaded.files();
  loaded.check_values(kMostBytesToCheckAtOnce, kMostBytesToCheckInASweep);
  send_inputs(session, files, [&] { ask(true); }, stages);
  try {
    return ask(false);
  } catch (const Error& error) {
    if (error.reason() != Reason::kNotFound || files.empty()) throw;
    files.upload(server.arrays());  // a job that shared an input has just been deleted
    return ask(false);
  }
}

Exit follow_or_detach(Session& session, const v1::Job& job, const std::string& more, const std::string& origin,
                      Stages stages) {
  stages.end("submit");
  session.console().note(fmt::format("Submitted {}{} to {}{}", spec::title_of(job),
                                     job.has_group() ? " of " + count_of(job.group().size(), "job") : "",
                                     session.server_name(), more));
  const FollowPlan::Sequel sequel = session.options().verify ? start_verification(session, job) : FollowPlan::Sequel();
  if (!session.options().detach)
    return follow(session, job, {.fetch = true, .origin = origin, .sequel = sequel}, stages);
  if (!job.device_note().empty()) session.console().note("Note: " + job.device_note());
  const bool with_jobs = job.has_group() && session.console().wants_json();
  session.console().result(
      with_jobs ? client::group_to_json(job, session.server().members(job.id())) : spec::to_json(job),
      printable(job.id()));
  return Exit::kDone;
}

v1::Problem continuation_of(const v1::Problem& earlier, const Options& options) {
  v1::Problem problem = earlier;
  if (!earlier.has_time() && !(options.end.empty() && options.total_steps.empty())) {
    refuse("a steady problem has no time; use --set {0}.tolerance=... or --set {0}.max_iterations=...",
           spec::kind_of(earlier));
  }
  if (!options.end.empty()) client::apply_override(problem, "time.end=" + options.end);
  if (!options.total_steps.empty()) client::apply_override(problem, "time.steps=" + options.total_steps);
  problem = with_overrides(std::move(problem), options);
  if (problem.mesh().has_file()) refuse("a job is resumed on its own mesh; submit it anew for another");
  if (problem.has_check() && problem.check().reference() == earlier.check().reference() &&
      problem.time().SerializeAsString() != earlier.time().SerializeAsString())
    problem.mutable_check()->clear_reference();
  return problem;
}

void note_dropped_reference(Session& session, const v1::Problem& earlier, const v1::Problem& later) {
  if (const std::string& name = earlier.check().reference(); !name.empty() && later.check().reference().empty())
    session.console().note(
        fmt::format("Note: the reference {} is for the earlier end, so it is left out", quote(name)));
}

// A job that has succeeded is left out unless it would get further.
Exit resume_group(Session& session, const v1::Job& earlier) {
  const Options& options = session.options();
  if (!spec::is_finished(earlier))
    fail(Reason::kWrongState, "group {} has not finished; wait for it, or cancel it", earlier.id());
  v1::SubmitGroupRequest group;
  std::vector<std::string> subfolders;
  std::string left_out;
  for (const v1::Job& listed : session.server().members(earlier.id())) {
    const v1::Job job = session.server().get(listed.id());
    const v1::Problem problem = continuation_of(job.problem(), options);
    try {
      if (job.state() == v1::Job::SUCCEEDED) spec::expect_continuation(job, problem);
    } catch (const Error& error) {
      left_out = error.what();
      continue;
    }
    if (group.members().empty()) note_dropped_reference(session, job.problem(), problem);
    v1::SubmitGroupRequest::Member& member = *group.add_members();
    *member.mutable_problem() = problem;
    *member.mutable_settings() = job.settings();
    member.set_resumed_from(job.id());
    subfolders.push_back(spec::format_index(job.group_index(), earlier.group().last_index()));
  }
  if (group.members().empty()) refuse("no job of group {} would get further: {}", earlier.id(), left_out);
  v1::SubmitGroupRequest::Header& header = *group.mutable_header();
  header.set_name(earlier.name());
  header.set_size(group.members_size());
  *header.mutable_paths() = earlier.group().paths();
  header.set_priority(options.priority.value_or(earlier.priority()));
  PlannedResults(options).expect_room(group, subfolders);
  const v1::Job resumed = session.server().submit_group(group);
  const std::string more = fmt::format(", continuing {} of group {}", left_out.empty() ? "all" : "those", earlier.id());
  return follow_or_detach(session, resumed, more + (left_out.empty() ? "" : " that can get further"),
                          spec::title_of(resumed), {});
}

}  // namespace

Exit submit(Session& session) {
  const Options& options = session.options();
  Stages stages;
  LoadedProblems loaded(options, [&](const std::string& id) {
    return blaming(options.file, [&] { return jobs_of_group(session, id); });
  });
  expect_tolerance(options);
  if (options.verify && loaded.is_sweep()) refuse("--verify: an input is a group's result; name one of its jobs");
  if (options.verify) prepare_to_verify(loaded.first());
  expect_room_for_results(loaded, options);
  session.server();
  stages.end("read problem, connect");
  const v1::Job job = blaming(options.file, [&] { return send(session, loaded, stages); });
  return follow_or_detach(session, job, "", options.file, stages);
}

Exit upload(Session& session) {
  const std::vector<std::string>& paths = session.options().files;
  std::vector<v1::Problem> problems(paths.size());
  const auto for_each_problem = [&](const auto& action) {
    for (std::size_t index = 0; index < paths.size(); ++index)
      blaming(paths[index], [&] { action(problems[index], fs::path(paths[index])); });
  };
  std::ranges::transform(paths, problems.begin(), client::read_problem);
  client::InputFiles files;
  for_each_problem([&](v1::Problem& problem, const fs::path& path) { files.add(problem, path.parent_path()); });
  const auto validate = [&](const v1::Problem& problem, const fs::path& /*path*/) {
    (void)session.server().submit(problem, 0, /*validate_only=*/true);
  };
  Stages stages;
  send_inputs(session, files, [&] { for_each_problem(validate); }, stages);
  nlohmann::ordered_json sent;
  std::string text;
  for (const v1::Problem& problem : problems) {
    sent.push_back(nlohmann::ordered_json::parse(spec::to_json(problem)));
    text += sent.back().dump(1, ' ', /*ensure_ascii=*/true) + "\n";
  }
  session.console().result(nlohmann::ordered_json{{"problems", sent}}.dump(1), text);
  return Exit::kDone;
}

Exit resume(Session& session) {
  const Options& options = session.options();
  const Stages stages;
  const v1::Job earlier = session.server().get(options.job);
  spec::expect_resumable(earlier);
  if (earlier.has_group()) return resume_group(session, earlier);
  const v1::Problem problem = continuation_of(earlier.problem(), options);
  note_dropped_reference(session, earlier.problem(), problem);
  PlannedResults(options).expect_room(problem);
  const v1::Job job = session.server().resume(earlier.id(), problem, options.priority);
  const std::string start = job.checkpoint_step() > 0
                                ? fmt::format(", from step {} of job {}", job.checkpoint_step(), earlier.id())
                                : fmt::format(", from step 0, as job {} has no checkpoint", earlier.id());
  return follow_or_detach(session, job, start, spec::title_of(job), stages);
}

}  // namespace sim::simctl
