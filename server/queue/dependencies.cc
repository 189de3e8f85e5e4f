#include "server/queue/dependencies.h"

#include <algorithm>

#include "kernels/core/fail.h"
#include "proto/spec/job_results.h"
#include "proto/spec/messages.h"
#include "proto/spec/spec.h"
#include "server/queue/transitions.h"

namespace sim {
namespace {

// Along a chain, each job gives the first cause.
Error failure_through(const v1::Job& source) {
  const bool indirect = reason_named(source.error().reason()) == Reason::kDependencyFailed;
  const std::string fate = source.has_error() ? "failed: " + source.error().message() : "was cancelled";
  return {Reason::kDependencyFailed,
          indirect ? source.error().message() : fmt::format("it depends on job {}, which {}", source.id(), fate)};
}

void take_result(v1::Job& job, const v1::Job& source) try {
  if (source.state() != v1::Job::SUCCEEDED) throw failure_through(source);
  job.mutable_waits_for()->erase(std::ranges::find(job.waits_for(), source.id()));
  spec::fill_results(*job.mutable_problem(), source);
  if (source.verdict() == v1::Job::MISMATCH)
    job.add_warnings(fmt::format("an input is the result of job {}, which failed its check", source.id()));
  if (job.waits_for().empty()) job.set_key(spec::interpret(job.problem()).key());
} catch (const Error& error) {
  *job.mutable_error() = spec::to_message(error);
  end(job, v1::Job::FAILED);
}

}  // namespace

void link_inputs(const JobTable& table, v1::Job& job) {
  const std::vector<std::string> awaited = spec::awaited_jobs(job.problem());
  if (awaited.empty()) return;
  job.mutable_waits_for()->Assign(awaited.begin(), awaited.end());
  job.clear_key();
  for (const std::string& id : awaited) {
    const std::optional<v1::Job> source = table.find(id);
    if (!source) fail_without_job(id);
    if (spec::is_finished(*source) && !spec::is_finished(job)) take_result(job, *source);
  }
}

void release_dependents(JobTable& table, const v1::Job& finished, std::vector<v1::Job>& changed) {
  for (std::vector<v1::Job> sources = {finished}; !sources.empty();) {
    const v1::Job source = std::move(sources.back());
    sources.pop_back();
    for (v1::Job& job : table.take_dependents(source.id())) {
      take_result(job, source);
      table.put_inputs(job);
      if (spec::is_finished(job)) sources.push_back(job);
      changed.push_back(std::move(job));
    }
  }
}

}  // namespace sim
