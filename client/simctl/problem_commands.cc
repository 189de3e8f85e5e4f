#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "client/formats/problem_file.h"
#include "client/input_files.h"
#include "client/overrides.h"
#include "client/result_files.h"
#include "client/simctl/commands.h"
#include "client/simctl/follow.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"
#include "proto/spec/spec.h"

namespace sim::simctl {
namespace {

constexpr std::int64_t kBytesWorthANote = 64 << 20;
constexpr std::int64_t kMostBytesToValidate = std::int64_t{64} << 30;
constexpr std::int64_t kMostBytesToCheckAtOnce = 4 << 20;  // a few milliseconds; a worker checks larger jobs

v1::Problem with_overrides(v1::Problem problem, const Options& options) {
  for (const std::string& assignment : options.overrides) client::apply_override(problem, assignment);
  if (!options.device.empty()) client::apply_override(problem, "device=" + options.device);
  if (options.no_check) problem.mutable_check()->set_skip(true);
  return problem;
}

// A parameter that --set adds and nothing uses is a slip, which would run a whole sweep with one value.
void expect_new_parameters_used(const v1::Problem& written, const v1::Problem& valid) {
  for (const auto& entry : valid.parameters()) {
    if (written.parameters().contains(entry.first)) continue;
    v1::Problem without = valid;
    without.mutable_parameters()->erase(entry.first);
    try {
      spec::interpret(without);
    } catch (const Error&) {
      continue;
    }
    refuse("--set parameters.{}: the problem has no such parameter, and no formula uses it", entry.first);
  }
}

// A problem as the command line gives it, valid but for the values of its inputs.
struct LoadedProblem {
  explicit LoadedProblem(const Options& options) : LoadedProblem(client::read_problem(options.file), options) {}

  LoadedProblem(const v1::Problem& written, const Options& options)
      : problem(with_overrides(written, options)),
        files(within(options.file, [&] { return client::InputFiles(problem, fs::path(options.file).parent_path()); })),
        spec(within(options.file, [&] { return spec::interpret(problem); })) {
    expect_new_parameters_used(written, problem);
    if (problem.name().empty())
      problem.set_name(shorten(as_utf8(fs::path(options.file).stem().string()), spec::kMaxNameBytes - 3));
  }

  v1::Problem problem;
  client::InputFiles files;
  spec::Spec spec;
};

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

// Returns why it could not check the inputs' values, if so.
std::string check_values(const LoadedProblem& loaded, std::int64_t most_bytes) {
  if (loaded.spec.memory_bytes() > most_bytes) return "the problem needs more than " + format_size(most_bytes);
  try {
    loaded.spec.check_inputs([&](const StoredArray& array) { return loaded.files.open(array); });
    return "";
  } catch (const Error& error) {
    if (error.reason() != Reason::kNotFound) throw;
    return error.what();
  }
}

void expect_room_for_results(const v1::Problem& problem, const Options& options,
                             const client::InputFiles* inputs = nullptr) {
  v1::Job draft;
  *draft.mutable_problem() = problem;
  if (options.out.empty()) {
    client::expect_free_folder(".", draft, /*force=*/true);  // NAME-ID will be new, so this only has to be writable
    return;
  }
  for (const fs::path& file : client::files_in_the_way(options.out, draft)) {
    if (inputs != nullptr) inputs->expect_not_an_input(file);
  }
  client::expect_free_folder(options.out, draft, options.force);
}

v1::Job send(Session& session, LoadedProblem& loaded, Stages& stages) {
  const client::Client& server = session.server();
  check_values(loaded, kMostBytesToCheckAtOnce);
  if (!loaded.files.empty()) {
    server.validate(loaded.problem);  // before the slow part
    if (loaded.files.bytes() >= kBytesWorthANote)
      session.console().note(fmt::format("Sending {} of inputs", format_size(loaded.files.bytes())));
    loaded.files.read_digests();
    stages.end("check and hash inputs");
    loaded.files.upload(server.arrays());
    stages.end("upload");
  }
  try {
    return server.submit(loaded.problem);
  } catch (const Error& error) {
    if (error.reason() != Reason::kNotFound || loaded.files.empty()) throw;
    loaded.files.upload(server.arrays());  // a job that shared an input has just been deleted
    return server.submit(loaded.problem);
  }
}

Exit follow_or_detach(Session& session, const v1::Job& job, const std::string& origin, const Stages& stages) {
  if (!session.options().detach) return follow(session, job, {.fetch = true, .origin = origin}, stages);
  if (!job.device_note().empty()) session.console().note("Note: " + job.device_note());
  session.console().result(spec::to_json(job), printable(job.id()));
  return Exit::kDone;
}

v1::Problem continuation_of(const v1::Problem& earlier, const Session& session) {
  const Options& options = session.options();
  v1::Problem problem = earlier;
  if (earlier.has_poisson() && !(options.end.empty() && options.total_steps.empty()))
    refuse("a steady problem has no time; use --set poisson.tolerance=... or --set poisson.max_iterations=...");
  if (!options.end.empty()) client::apply_override(problem, "time.end=" + options.end);
  if (!options.total_steps.empty()) client::apply_override(problem, "time.steps=" + options.total_steps);
  problem = with_overrides(std::move(problem), options);
  const std::string& reference = earlier.check().reference();
  if (!reference.empty() && problem.check().reference() == reference &&
      problem.time().SerializeAsString() != earlier.time().SerializeAsString()) {
    problem.mutable_check()->clear_reference();
    session.console().note(
        fmt::format("Note: the reference {} is for the earlier end, so it is left out", quote(reference)));
  }
  return problem;
}

}  // namespace

Exit submit(Session& session) {
  const Options& options = session.options();
  Stages stages;
  LoadedProblem loaded(options);
  if (!options.detach) expect_room_for_results(loaded.problem, options, &loaded.files);
  session.server();
  stages.end("read problem, connect");
  const v1::Job job = blaming(options.file, [&] { return send(session, loaded, stages); });
  stages.end("submit");
  session.console().note(fmt::format("Submitted job {} to {}", job.id(), session.server_name()));
  return follow_or_detach(session, job, options.file, stages);
}

Exit resume(Session& session) {
  const Options& options = session.options();
  Stages stages;
  const v1::Job earlier = session.server().get(options.job);
  const v1::Problem problem = continuation_of(earlier.problem(), session);
  if (!options.detach) expect_room_for_results(problem, options);
  const v1::Job job = session.server().resume(earlier.id(), problem);
  stages.end("submit");
  const std::string start = job.checkpoint_step() > 0
                                ? fmt::format("from step {} of job {}", job.checkpoint_step(), earlier.id())
                                : fmt::format("from step 0, as job {} has no checkpoint", earlier.id());
  session.console().note(fmt::format("Submitted job {} to {}, {}", job.id(), session.server_name(), start));
  return follow_or_detach(session, job, "job " + job.id(), stages);
}

Exit validate(Session& session) {
  const std::string& file = session.options().file;
  const LoadedProblem loaded(session.options());
  const std::string unchecked = within(file, [&] { return check_values(loaded, kMostBytesToValidate); });
  if (!unchecked.empty())
    session.console().note("Note: the inputs' values are left for the job to check, as " + unchecked);
  const nlohmann::json result = {
      {"valid", true}, {"memory_bytes", loaded.spec.memory_bytes()}, {"values_checked", unchecked.empty()}};
  session.console().result(result.dump(1),
                           fmt::format("{} is valid, and needs {} of device memory in {}", printable(file),
                                       format_size(loaded.spec.memory_bytes()), precision_name(loaded.spec.precision)));
  return Exit::kDone;
}

Exit convert(Session& session) {
  const Options& options = session.options();
  v1::Problem problem = with_overrides(client::read_problem(options.first), options);
  client::rebase_files(problem, fs::path(options.first).parent_path(), fs::path(options.second).parent_path());
  within(options.first, [&] { spec::check_well_formed(problem); });
  client::write_problem(options.second, problem);
  session.console().result(nlohmann::json{{"written", as_utf8(options.second)}}.dump(1),
                           "Wrote " + printable(options.second));
  return Exit::kDone;
}

}  // namespace sim::simctl
