#include <fmt/chrono.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <limits>

#include "client/simctl/commands.h"
#include "client/simctl/follow.h"
#include "client/simctl/reports.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"

namespace sim::simctl {
namespace {

v1::Job named_job(Session& session) { return session.server().get(session.options().job); }

std::string outcome_of(const v1::Job& job) {
  if (job.state() == v1::Job::SUCCEEDED) return v1::Job::Verdict_Name(job.verdict());
  if (job.state() == v1::Job::RUNNING)
    return fmt::format("{}%", static_cast<int>(100 * job.progress().fraction_done()));
  return job.error().reason();
}

std::vector<std::string> row_for(const v1::Job& job) {
  return {job.id(),
          shorten(job.name(), 32),
          v1::Job::State_Name(job.state()),
          outcome_of(job),
          job.has_device() ? v1::Device::Kind_Name(job.device().kind()) : "",
          fmt::format("{:%Y-%m-%d %H:%M}", fmt::localtime(job.create_time().seconds())),
          spec::is_finished(job) ? format_duration(job.timings().total_seconds()) : ""};
}

}  // namespace

Exit watch(Session& session) { return follow(session, named_job(session), {.fetch = !session.options().out.empty()}); }

Exit wait(Session& session) { return follow(session, named_job(session), {.show_progress = false}); }

Exit get(Session& session) { return follow(session, named_job(session), {.fetch = true}); }

Exit show(Session& session) {
  const v1::Job job = named_job(session);
  Rows more;
  if (!job.device_note().empty()) more.push_back({"note", job.device_note()});
  if (job.checkpoint_step() > 0) more.push_back({"checkpoint", fmt::format("at step {}", job.checkpoint_step())});
  for (const std::string& warning : job.warnings()) more.push_back({"warning", warning});
  if (job.has_error()) more.push_back({"error", job.error().message()});
  session.console().result(spec::to_json(job), describe_job(job, more));
  return Exit::kDone;
}

Exit cancel(Session& session) {
  const v1::Job job = session.server().cancel(session.options().job);
  session.console().result(spec::to_json(job), describe_job(job));
  return Exit::kDone;
}

Exit delete_jobs(Session& session) {
  const std::vector<std::string>& ids = session.options().jobs;
  for (const std::string& id : ids) {  // so that a slip deletes none
    if (const v1::Job job = session.server().get(id); !spec::is_finished(job))
      fail(Reason::kWrongState, "job {} is {}; cancel it first", id, v1::Job::State_Name(job.state()));
  }
  for (const std::string& id : ids) session.server().remove(id);
  session.console().result(nlohmann::json{{"deleted", ids}}.dump(1),
                           fmt::format("Deleted job{} {}", ids.size() == 1 ? "" : "s", fmt::join(ids, ", ")));
  return Exit::kDone;
}

Exit list(Session& session) {
  const Options& options = session.options();
  const v1::ListJobsResponse jobs =
      session.server().list(options.all ? std::numeric_limits<int>::max() : options.limit);
  Rows rows = {{"ID", "NAME", "STATE", "RESULT", "DEVICE", "SUBMITTED", "TOOK"}};
  for (const v1::Job& job : jobs.jobs()) rows.push_back(row_for(job));
  session.console().result(spec::to_json(jobs), jobs.jobs().empty() ? "No jobs" : format_table(rows));
  if (!jobs.next_page_token().empty()) session.console().note("There are older jobs; --all lists them too");
  return Exit::kDone;
}

}  // namespace sim::simctl
