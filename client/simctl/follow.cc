#include "client/simctl/follow.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "client/result_files.h"
#include "client/simctl/progress_view.h"
#include "client/simctl/reports.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"

namespace sim::simctl {
namespace {

// A job that computed nothing replaces no files, and one that was refused makes no folder.
bool is_worth_writing(const v1::Job& job, const fs::path& folder) {
  if (job.has_series() || job.snapshot_count() > 0) return true;
  return exit_for(job) != Exit::kBadInput && client::files_in_the_way(folder, job).empty();
}

std::string json_with(const v1::Job& job, const FollowPlan::Addition& addition) {
  if (addition.key.empty()) return spec::to_json(job);
  auto json = nlohmann::ordered_json::parse(spec::to_json(job));
  json[addition.key] = nlohmann::ordered_json::parse(addition.json);
  return json.dump(1);
}

std::string get_command(const Session& session, const std::string& id, const fs::path& folder) {
  const Options& options = session.options();
  std::string words = fmt::format("get {} --out {}", id, shell_word(folder.string()));
  for (const auto& [option, values] :
       {std::pair{"--field", &options.fields}, {"--step", &options.steps}, {"--slice", &options.slices}}) {
    for (const std::string& value : *values) words += fmt::format(" {} {}", option, shell_word(value));
  }
  if (options.exports.vtk) words += " --format vtk";
  if (options.exports.hdf5) words += " --format hdf5";
  return session.command(words);
}

}  // namespace

std::string parting_advice(const Session& session, const v1::Job& job, const fs::path& folder) {
  const std::string fetch = folder.empty() ? "" : ", fetch it with " + get_command(session, job.id(), folder);
  return fmt::format("{} goes on: watch it with {}{}, or stop it with {}", spec::title_of(job),
                     session.command("watch " + job.id()), fetch, session.command("cancel " + job.id()));
}

void Stages::end_waiting_for(const v1::Job& job) {
  const v1::Timings& timings = job.timings();
  double rest = current_.lap();
  for (const auto& [name, seconds] : {std::pair{"server: queue", timings.queue_seconds()},
                                      {"server: load inputs", timings.load_seconds()},
                                      {"server: tune", timings.tune_seconds()},
                                      {"server: compute", timings.compute_seconds()},
                                      {"server: store output", timings.output_seconds()},
                                      {"server: check", timings.check_seconds()}}) {
    stages_.emplace_back(name, seconds);
    rest -= seconds;
  }
  stages_.emplace_back("messages and snapshots", std::max(rest, 0.0));
}

void Stages::print(Console& console) const {
  double total = 0;
  for (const auto& [name, seconds] : stages_) {
    console.note(fmt::format("{:<24} {:8.3f} s", name, seconds));
    total += seconds;
  }
  console.note(fmt::format("{:<24} {:8.3f} s", "total", total));
}

Exit follow_job(Session& session, const v1::Job& job, const FollowPlan& plan, Stages stages) {
  const Options& options = session.options();
  std::optional<client::ResultFolder> folder;
  client::Selection selection;
  if (plan.fetch) {
    selection = client::Selection(job.problem(), options.fields, options.steps, options.slices);
    folder.emplace(options.out.empty() ? client::default_result_folder(job, selection.slice()) : fs::path(options.out),
                   job, options.force, selection, session.server().arrays().of(job.owner()));
  }
  session.set_parting_advice(parting_advice(session, job, folder ? folder->path() : "") + plan.sequel.advice);
  ProgressView view(session.console(), plan.show_progress);
  const std::optional<v1::Job> ended = session.server().watch(job.id(), [&](const v1::WatchJobResponse& event) {
    if (folder && event.has_snapshot()) folder->add_snapshot(event.snapshot());
    view.update(event);
    // A snapshot of a long job is not kept waiting for its end.
    return spec::is_finished(job) || !event.has_snapshot() || !selection.ends_by(event.snapshot().step());
  });
  const v1::Job latest = ended ? *ended : session.server().get(job.id());
  stages.end_waiting_for(latest);

  Rows more;
  if (folder && is_worth_writing(latest, folder->path())) {
    session.console().set_status_line("Fetching the results");
    folder->fetch_fields(latest);
    stages.end("download");
    folder->draw_fields();
    folder->export_as(options.exports, latest);
    folder->write_record(latest);
    stages.end("pictures");
    folder->expect_nothing_damaged();
    if (spec::is_finished(latest) && latest.fields().empty() && selection.names_last())
      session.console().note("Note: the job has no final fields; --step N fetches a snapshot");
    more.push_back({"results", fmt::format("{} ({})", (folder->path() / "").string(), folder->contents())});
  }
  if (options.timings) stages.print(session.console());
  const FollowPlan::Addition addition =
      plan.sequel.run && folder ? plan.sequel.run(latest, folder->path()) : FollowPlan::Addition();
  if (plan.summarize) session.console().result(json_with(latest, addition), describe_job(latest, more) + addition.text);
  if (latest.has_error()) {
    session.console().note(
        fmt::format("simctl: {}: {}", plan.origin.empty() ? "job " + job.id() : plan.origin, latest.error().message()));
  }
  const Exit exit = spec::is_finished(latest) ? exit_for(latest) : Exit::kDone;
  return exit == Exit::kDone ? addition.exit : exit;
}

Exit follow(Session& session, const v1::Job& job, const FollowPlan& plan, Stages stages) try {
  if (job.has_grading() && plan.fetch)
    refuse("job {} is a contest's work, and has no files to fetch; see `simctl entry --help`", job.id());
  if (const std::string& entry = job.grading().entry_id(); !entry.empty())
    return follow_entry(session, entry, session.server().get_entry(entry).job_id(), plan.show_progress);
  return (job.has_group() ? follow_group : follow_job)(session, job, plan, std::move(stages));
} catch (const std::exception& exception) {
  const Error error = as_error(exception);
  if (plan.origin.empty() || exit_for(error.reason()) != Exit::kBadInput || error.reason() == Reason::kNotFound) throw;
  fail(error.reason(), "{}; the {} is not lost: fetch it with {}", error.what(), job.has_group() ? "group" : "job",
       session.command("get " + job.id() + " --out DIR"));
}

}  // namespace sim::simctl
