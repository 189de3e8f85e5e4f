#include "server/queue/job_queue.h"

#include <google/protobuf/util/message_differencer.h>

#include <random>

#include "kernels/core/fail.h"
#include "proto/spec/messages.h"
#include "server/queue/job_log.h"
#include "server/queue/transitions.h"

namespace sim {
namespace {

// Starts with a letter, so that no tool takes it for a number, and has no characters that look alike.
std::string random_id() {
  constexpr std::string_view kAlphabet = "abcdefghjkmnpqrstuvwxyz23456789";
  constexpr std::size_t kLetters = 23;
  std::random_device random;
  std::string id(1, kAlphabet[random() % kLetters]);
  while (id.size() < 8) id += kAlphabet[random() % kAlphabet.size()];
  return id;
}

}  // namespace

JobQueue::JobQueue(Database& database, const worker::v1::DeviceList& devices, std::int64_t most_queued,
                   RoomCheck lack_of_room)
    : most_queued_(most_queued), lack_of_room_(std::move(lack_of_room)), table_(database), pool_(devices) {
  for (v1::Job& job : table_.running()) try_again(std::move(job), "the server stopped");
}

std::optional<v1::Job> JobQueue::find_repeated(const v1::Job& job, const std::string& request_id) {
  const std::scoped_lock lock(mutex_);
  return load_repeated(job, request_id);
}

v1::Job JobQueue::admit(v1::Job job) {
  const std::scoped_lock lock(mutex_);
  pool_.expect_placeable(job.problem().device(), job.memory_bytes());
  expect_room_in_queue();
  job.set_device_note(pool_.note_for(job.problem().device()));
  return job;
}

v1::Job JobQueue::submit(v1::Job job, const std::string& request_id) {
  const std::scoped_lock lock(mutex_);
  if (auto earlier = load_repeated(job, request_id)) return std::move(*earlier);
  expect_room_in_queue();
  while (job.id().empty() || table_.find(job.id())) job.set_id(random_id());
  std::optional<JobTable::Checkpoint> checkpoint = table_.checkpoint(job.resumed_from());
  if (checkpoint) {
    checkpoint->clear_run_seconds();
    job.set_checkpoint_step(checkpoint->step());
    job.set_snapshot_count(checkpoint->snapshot_count());
  }
  enqueue(job);
  table_.insert(job, request_id, checkpoint);
  announce(job, quote(job.name()) + (job.resumed_from().empty() ? "" : ", resumed from " + job.resumed_from()));
  return present(std::move(job));
}

v1::Job JobQueue::cancel(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  v1::Job job = present(load(id));
  if (job.state() == v1::Job::CANCELLED) return job;
  if (spec::is_finished(job)) fail(Reason::kWrongState, "job {} has already {}", id, v1::Job::State_Name(job.state()));
  end(job, v1::Job::CANCELLED);
  save(job);
  if (Slot* slot = pool_.with_job(id)) slot->job = job;
  return job;
}

bool JobQueue::remove(const std::string& id, const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  const std::optional<v1::Job> job = table_.find(id);
  if (!job) return false;
  if (!spec::is_finished(*job))
    fail(Reason::kWrongState, "job {} is {}; cancel it first", id, v1::Job::State_Name(job->state()));
  table_.remove(id);
  log_job(spdlog::level::info, *job, "is deleted: " + cause);
  return true;
}

v1::Job JobQueue::get(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  return present(load(id));
}

JobPage JobQueue::list(std::int64_t before, int size) {
  const std::scoped_lock lock(mutex_);
  JobPage page = table_.page(before, size);
  for (v1::Job& job : page.jobs) job = present(std::move(job));
  return page;
}

std::vector<v1::Job> JobQueue::first_finished(int count) {
  const std::scoped_lock lock(mutex_);
  return table_.first_finished(count);
}

std::vector<v1::Snapshot> JobQueue::snapshots(const std::string& id, int first, int count) {
  const std::scoped_lock lock(mutex_);
  return table_.snapshots(id, first, count);
}

v1::ServerStatus JobQueue::status() {
  const std::scoped_lock lock(mutex_);
  v1::ServerStatus status = pool_.status();
  status.set_queued_jobs(static_cast<int>(table_.count_queued()));
  status.set_running_jobs(static_cast<int>(table_.count_running()));
  status.set_stopping(stopping_);
  if (!data_problem_.empty()) status.set_data_problem(data_problem_);
  status.set_healthy(status.healthy() && obstacle().empty());
  return status;
}

v1::Job JobQueue::load(const std::string& id) {
  if (const v1::Job* held = running_job(pool_.with_job(id))) return *held;
  if (auto job = table_.find(id)) return std::move(*job);
  fail(Reason::kNotFound, "there is no job {}; see `simctl list`", quote(id));
}

std::optional<v1::Job> JobQueue::load_repeated(const v1::Job& job, const std::string& request_id) {
  std::optional<v1::Job> earlier = table_.find_request(job.owner(), request_id);
  if (!earlier) return std::nullopt;
  if (!google::protobuf::util::MessageDifferencer::Equals(earlier->problem(), job.problem()))
    fail(Reason::kAlreadyExists, "request_id {} was used for another problem", quote(request_id));
  return present(std::move(*earlier));
}

// Adds what is known only in memory.
v1::Job JobQueue::present(v1::Job job) {
  if (job.state() == v1::Job::QUEUED)
    job.set_waiting_reason(obstacle().empty() ? pool_.waiting_reason(job, table_) : obstacle());
  if (Slot* slot = pool_.with_job(job.id()); running_job(slot) != nullptr) {
    *job.mutable_progress() = slot->progress;
    for (const std::string& warning : slot->warnings) job.add_warnings(warning);
  }
  return job;
}

// Why no job may start. Empty if any may.
std::string JobQueue::obstacle() const { return stopping_ ? "the server is stopping" : data_problem_; }

void JobQueue::expect_room_in_queue() const {
  if (table_.count_queued() < most_queued_) return;
  fail(Reason::kServerFull, "the server has reached its limit of {} queued jobs; submit again once some have run",
       most_queued_);
}

void JobQueue::save(const v1::Job& job, const std::string& detail) {
  table_.update(job);
  announce(job, job.has_error() ? job.error().message() : detail);
}

void JobQueue::announce(const v1::Job& job, const std::string& detail) {
  bulletin_.post_change(job.id());
  if (job.state() == v1::Job::QUEUED) may_lease_.notify_all();
  log_job(job.has_error() ? spdlog::level::warn : spdlog::level::info, job,
          fmt::format("is {}{}{}", v1::Job::State_Name(job.state()), detail.empty() ? "" : ": ", detail));
}

}  // namespace sim
