#include "server/api/job_queries.h"

#include <vector>

#include "kernels/core/fail.h"
#include "proto/spec/messages.h"
#include "server/access/job_access.h"
#include "server/access/users.h"
#include "server/api/stream_limit.h"
#include "server/preview/curves.h"
#include "server/preview/live_previews.h"
#include "server/preview/previewer.h"
#include "server/queue/job_queue.h"
#include "server/store/array_stores.h"
#include "server/store/paging.h"

namespace sim {
namespace {

JobFilter filter_for(const Parts& parts, const Caller& caller, const v1::ListJobsRequest& request) {
  if (const std::string& id = request.group_id(); !id.empty()) {
    if (!visible_job(parts, caller, id).has_group()) refuse("{} is a job, not a group", id);
    return {.group_id = id};
  }
  if (request.owner().empty()) return {caller.admin ? "" : caller.name};
  return {parts.users.get(caller.self_or(request.owner())).name()};
}

v1::Preview with_note(v1::Preview outline, const char* note) {
  outline.set_note(note);
  return outline;
}

v1::Preview live_preview(const Parts& parts, const v1::GetPreviewRequest& request, v1::Preview outline) {
  std::optional<v1::Preview> latest = parts.live_previews.latest(request.id(), outline.view());
  if (latest && (!request.has_known_step() || latest->step() != request.known_step())) return std::move(*latest);
  return request.has_known_step() ? outline : with_note(outline, "Waiting for the first picture.");
}

// The final fields stand as one more snapshot.
std::optional<v1::Snapshot> stored_fields_for(const Parts& parts, const v1::Job& job,
                                              const v1::GetPreviewRequest& request) {
  if (!request.has_snapshot() && !job.fields().empty()) {
    v1::Snapshot last;
    last.set_step(job.progress().step());
    last.set_time(job.progress().time());
    *last.mutable_fields() = job.fields();
    return last;
  }
  if (request.has_snapshot() && (request.snapshot() < 0 || request.snapshot() >= job.snapshot_count()))
    refuse("snapshot: there is no index {}, as the job has {}", request.snapshot(),
           count_of(job.snapshot_count(), "snapshot"));
  if (job.snapshot_count() == 0) return std::nullopt;
  const std::vector<v1::Snapshot> found =
      parts.queue.snapshots(job.id(), request.has_snapshot() ? request.snapshot() : job.snapshot_count() - 1, 1);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

}  // namespace

v1::Job get_job(const Parts& parts, const Caller& caller, const v1::GetJobRequest& request) {
  expect_job_access(parts, caller, request.id(), JobAccess::kWatch);
  return parts.queue.get(request.id());
}

v1::ListJobsResponse list_jobs(const Parts& parts, const Caller& caller, const v1::ListJobsRequest& request) {
  JobPage page = parts.queue.list(filter_for(parts, caller, request), read_page_token(request.page_token()),
                                  page_size(request.page_size()));
  v1::ListJobsResponse response;
  for (v1::Job& job : page.jobs) *response.add_jobs() = std::move(job);
  if (page.next != 0) response.set_next_page_token(std::to_string(page.next));
  return response;
}

v1::Preview get_preview(const Parts& parts, const Caller& caller, const v1::GetPreviewRequest& request) {
  const v1::Job job = visible_job(parts, caller, request.id());
  if (job.has_group() || job.has_grading()) refuse("{} has no fields of its own", spec::title_of(job));
  const ArrayStore& arrays = parts.arrays.of(job.owner());
  const ArrayOpener open = [&](const StoredArray& array) { return arrays.open(array); };
  Previewer previewer(job.problem(), open);
  v1::Preview preview =
      previewer.outline(request.field(), request.has_slice() ? std::optional(request.slice()) : std::nullopt);
  if (job.state() == v1::Job::RUNNING && !request.has_snapshot()) return live_preview(parts, request, preview);

  const StreamLimit::Place place(parts.drawings, caller.name);
  if (const std::optional<v1::Snapshot> stored = stored_fields_for(parts, job, request)) {
    preview = previewer.draw(preview.view(), {stored->step(), stored->time()}, spec::open_all(stored->fields(), open));
  } else {
    preview.set_note(spec::is_finished(job) ? "It has left no fields." : "It has no fields yet.");
  }
  if (const v1::Series& series = job.series(); series.has_values()) {
    const std::vector<std::string> columns(series.columns().begin(), series.columns().end());
    *preview.mutable_series() =
        plot_series(columns, *open(spec::from_message(series.values())), job.problem().has_time());
  }
  return preview;
}

}  // namespace sim
