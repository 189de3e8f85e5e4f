// The part of JobQueue that reads jobs, and changes them for clients.

#include "server/queue/job_queue.h"

#include "kernels/core/fail.h"
#include "proto/spec/messages.h"
#include "server/queue/dependencies.h"
#include "server/queue/job_log.h"
#include "server/queue/transitions.h"

namespace sim {
namespace {

[[noreturn]] void fail_as_finished(const v1::Job& job) {
  fail(Reason::kWrongState, "{} has already {}", spec::title_of(job), v1::Job::State_Name(job.state()));
}

}  // namespace

JobQueue::JobQueue(Database& database, const worker::v1::DeviceList& devices, QueueRules rules)
    : table_(database),
      drains_(database),
      pool_(devices, rules.supplies),
      on_grading_(rules.on_grading),
      scheduler_(pool_, std::move(rules)) {
  drains_.restore(pool_.named({}));
  table_.for_each_queued([&](const v1::Job& job) { scheduler_.follow(job); });
  for (v1::Job& job : table_.running()) try_again(std::move(job), "the server stopped");
}

v1::Job JobQueue::cancel(const std::string& id, const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  v1::Job whole = present(load(id));
  if (whole.state() == v1::Job::CANCELLED) return whole;
  if (spec::is_finished(whole) && whole.group().cancelled() == 0) fail_as_finished(whole);
  change_unfinished(whole, cause, [&](v1::Job& job) {
    if (job.state() == v1::Job::RUNNING) job = present(std::move(job));
    end(job, v1::Job::CANCELLED);
  });
  return present(load(id));
}

v1::Job JobQueue::set_priority(const std::string& id, int priority) {
  const std::scoped_lock lock(mutex_);
  v1::Job whole = load(id);
  if (const v1::Job now = present(whole); spec::is_finished(now)) fail_as_finished(now);
  change_unfinished(whole, fmt::format("its priority is now {}", priority),
                    [&](v1::Job& job) { job.set_priority(priority); });
  whole.set_priority(priority);
  if (whole.has_group()) table_.update(whole);
  return present(load(id));
}

bool JobQueue::remove(const std::string& id, const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  const std::optional<v1::Job> stored = table_.find(id);
  if (!stored) return false;
  if (const v1::Job job = present(*stored); !spec::is_finished(job))
    fail(Reason::kWrongState, "{} is {}; cancel it first", spec::title_of(job), v1::Job::State_Name(job.state()));
  table_.remove(*stored);
  log_job(spdlog::level::info, *stored, "is deleted: " + cause);
  return true;
}

v1::Job JobQueue::get(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  return present(load(id));
}

std::string JobQueue::owner_of(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  return table_.owner_of(id);
}

JobPage JobQueue::list(const JobFilter& filter, std::int64_t after, int size) {
  const std::scoped_lock lock(mutex_);
  JobPage page = table_.page(filter, after, size);
  for (v1::Job& job : page.jobs) job = present(std::move(job));
  return page;
}

std::vector<v1::Job> JobQueue::members(const std::string& group_id) {
  const std::scoped_lock lock(mutex_);
  return table_.members(group_id);
}

std::vector<v1::Job> JobQueue::first_finished(int count, const std::string& owner) {
  const std::scoped_lock lock(mutex_);
  return table_.first_finished(count, owner);
}

std::vector<v1::Snapshot> JobQueue::snapshots(const std::string& id, int first, int count) {
  const std::scoped_lock lock(mutex_);
  return table_.snapshots(id, first, count);
}

v1::ServerStatus JobQueue::status() {
  const std::scoped_lock lock(mutex_);
  v1::ServerStatus status = pool_.status();
  status.set_queued_jobs(scheduler_.count_queued());
  for (v1::UserQueue& queue : scheduler_.queues()) {
    status.set_running_jobs(status.running_jobs() + queue.running());
    *status.add_queues() = std::move(queue);
  }
  status.set_stopping(stopping_);
  if (!data_problem_.empty()) status.set_data_problem(data_problem_);
  status.set_healthy(status.healthy() && obstacle().empty());
  return status;
}

JobTotals JobQueue::totals() {
  const std::scoped_lock lock(mutex_);
  return totals_;
}

void JobQueue::drain(const std::vector<std::string>& devices, const std::optional<std::string>& reason) {
  const std::scoped_lock lock(mutex_);
  drains_.set(pool_.named(devices), reason, /*absent_too=*/devices.empty());
  wake_workers();
}

v1::Job JobQueue::load(const std::string& id) {
  if (const v1::Job* held = running_job(pool_.with_job(id))) return *held;
  if (auto job = table_.find(id)) return std::move(*job);
  fail_without_job(id);
}

// Adds what is known only in memory.
v1::Job JobQueue::present(v1::Job job) {
  if (job.has_group()) {
    summarise(job, table_.tally(job.id()), pool_.fraction_done_in(job.id()));
    if (job.group().running() == 0 && job.group().queued() > 0)
      job.set_waiting_reason(present(table_.first_queued(job.id())).waiting_reason());
  } else if (job.state() == v1::Job::QUEUED) {
    job.set_waiting_reason(obstacle().empty() ? scheduler_.waiting_reason(job) : obstacle());
  } else if (Slot* slot = pool_.with_job(job.id()); running_job(slot) != nullptr) {
    *job.mutable_progress() = slot->progress;
    for (const std::string& warning : slot->warnings) job.add_warnings(warning);
  }
  return job;
}

// Why no job may start. Empty if any may.
std::string JobQueue::obstacle() const { return stopping_ ? "the server is stopping" : data_problem_; }

void JobQueue::change_unfinished(const v1::Job& whole, const std::string& detail,
                                 const std::function<void(v1::Job&)>& change) {
  std::vector<v1::Job> jobs;
  for (const std::string& id : whole.has_group() ? table_.unfinished_members(whole.id()) : std::vector{whole.id()})
    change(jobs.emplace_back(load(id)));
  save(jobs, detail);
  for (v1::Job& job : jobs) {
    if (Slot* slot = pool_.with_job(job.id())) slot->job = std::move(job);
  }
}

void JobQueue::save(std::span<const v1::Job> jobs, const std::string& detail,
                    const worker::v1::ReportOutcomeRequest& outcome) {
  std::vector<v1::Job> dependents;
  table_.together([&] {
    dependents.clear();
    for (const v1::Job& job : jobs) {
      table_.update(job);
      if (!job.grading().entry_id().empty()) on_grading_(job, outcome);
      if (spec::is_finished(job)) release_dependents(table_, job, dependents);
    }
  });
  for (const v1::Job& job : jobs) announce(job, detail);
  for (const v1::Job& job : dependents) announce(job, "an input has come");
}

void JobQueue::announce(const v1::Job& job, const std::string& detail) {
  scheduler_.follow(job);
  if (spec::is_finished(job)) {
    fruitless_attempts_.erase(job.id());
    totals_.add(job);
  }
  bulletin_.post_change(job.id());
  if (!job.group_id().empty()) bulletin_.post_change(job.group_id());
  wake_workers();  // of a start too, so that the next worker looks
  const std::string& more = job.has_error() ? job.error().message() : detail;
  log_job(job.has_error() ? spdlog::level::warn : spdlog::level::info, job,
          fmt::format("is {}{}{}", v1::Job::State_Name(job.state()), more.empty() ? "" : ": ", more));
}

}  // namespace sim
