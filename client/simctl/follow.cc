#include "client/simctl/follow.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/result_folder.h"
#include "client/simctl/progress_view.h"
#include "client/simctl/reports.h"
#include "kernels/core/fail.h"
#include "proto/spec/messages.h"

namespace sim::simctl {
namespace {

std::string describe_results(const fs::path& folder, const v1::Job& job) {
  std::vector<std::string> files;
  for (const auto& entry : job.fields()) files.push_back(fmt::format("{0}.npy, {0}.png", entry.first));
  if (job.has_series()) files.emplace_back("series.csv");
  if (const int count = job.snapshot_count(); count > 0)
    files.push_back(fmt::format("{} snapshot{}", count, count == 1 ? "" : "s"));
  files.emplace_back("result.json");
  return fmt::format("{} ({})", (folder / "").string(), fmt::join(files, ", "));
}

// A job that computed nothing replaces no files, and one that was refused makes no folder.
bool is_worth_writing(const v1::Job& job, const fs::path& folder) {
  if (job.has_series() || job.snapshot_count() > 0) return true;
  return exit_for(job) != Exit::kBadInput && client::files_in_the_way(folder, job).empty();
}

std::string advice_for(const Session& session, const std::string& id,
                       const std::optional<client::ResultFolder>& folder) {
  const std::string fetch =
      folder ? fmt::format(", fetch it with {}",
                           session.command(fmt::format("get {} --out {}", id, shell_word(folder->path().string()))))
             : "";
  return fmt::format("job {} goes on: watch it with {}{}, or stop it with {}", id, session.command("watch " + id),
                     fetch, session.command("cancel " + id));
}

}  // namespace

void Stages::end_waiting_for(const v1::Job& job) {
  const v1::Timings& timings = job.timings();
  double rest = current_.lap();
  for (const auto& [name, seconds] : {std::pair{"server: queue", timings.queue_seconds()},
                                      {"server: load inputs", timings.load_seconds()},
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

Exit follow(Session& session, const v1::Job& job, const FollowPlan& plan, Stages stages) try {
  const Options& options = session.options();
  std::optional<client::ResultFolder> folder;
  if (plan.fetch) {
    folder.emplace(options.out.empty() ? client::default_result_folder(job) : fs::path(options.out), job, options.force,
                   session.server().arrays());
  }
  session.set_parting_advice(advice_for(session, job.id(), folder));
  ProgressView view(session.console(), plan.show_progress);
  const v1::Job finished = session.server().watch(job.id(), [&](const v1::WatchJobResponse& event) {
    if (folder && event.has_snapshot()) folder->add_snapshot(event.snapshot());
    view.update(event);
  });
  stages.end_waiting_for(finished);

  Rows more;
  if (folder && is_worth_writing(finished, folder->path())) {
    session.console().set_status_line("Fetching the results");
    folder->fetch_fields(finished);
    stages.end("download");
    folder->draw_fields(finished);
    folder->write_record(finished);
    stages.end("pictures");
    more.push_back({"results", describe_results(folder->path(), finished)});
  }
  if (options.timings) stages.print(session.console());
  session.console().result(spec::to_json(finished), describe_job(finished, more));
  if (finished.has_error()) {
    session.console().note(fmt::format("simctl: {}: {}", plan.origin.empty() ? "job " + job.id() : plan.origin,
                                       finished.error().message()));
  }
  return exit_for(finished);
} catch (const std::exception& exception) {
  const Error error = as_error(exception);
  if (plan.origin.empty() || exit_for(error.reason()) != Exit::kBadInput) throw;
  fail(error.reason(), "{}; the job is not lost: fetch it with {}", error.what(),
       session.command("get " + job.id() + " --out DIR"));
}

}  // namespace sim::simctl
