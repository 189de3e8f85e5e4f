#include "server/queue/job_queue.h"

#include <google/protobuf/util/message_differencer.h>
#include <spdlog/spdlog.h>

#include <random>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"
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

// The slot's job, if it is still meant to run.
v1::Job* running_job(Slot* slot) {
  return slot != nullptr && slot->job && slot->job->state() == v1::Job::RUNNING ? &*slot->job : nullptr;
}

}  // namespace

JobQueue::JobQueue(Database& database, const worker::v1::DeviceList& devices) : table_(database), pool_(devices) {
  for (v1::Job& job : table_.running()) {
    requeue(job, "the server stopped");
    table_.update(job);
  }
}

std::optional<v1::Job> JobQueue::find_repeated(const v1::Job& job, const std::string& request_id) {
  const std::scoped_lock lock(mutex_);
  return load_repeated(job, request_id);
}

v1::Job JobQueue::admit(v1::Job job) {
  const std::scoped_lock lock(mutex_);
  pool_.expect_placeable(job.problem().device(), job.memory_bytes());
  job.set_device_note(pool_.note_for(job.problem().device()));
  return job;
}

v1::Job JobQueue::submit(v1::Job job, const std::string& request_id) {
  const std::scoped_lock lock(mutex_);
  if (auto earlier = load_repeated(job, request_id)) return std::move(*earlier);
  while (job.id().empty() || table_.find(job.id())) job.set_id(random_id());
  enqueue(job);
  table_.insert(job, request_id);
  announce();
  spdlog::info("job {} {} is QUEUED", job.id(), quote(job.name()));
  return present(std::move(job));
}

v1::Job JobQueue::cancel(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  v1::Job job = present(load(id));
  if (job.state() == v1::Job::CANCELLED) return job;
  if (spec::is_finished(job)) fail(Reason::kWrongState, "job {} has already {}", id, v1::Job::State_Name(job.state()));
  end(job, v1::Job::CANCELLED);
  save(job);
  if (Slot* slot = pool_.with_job(id)) {
    slot->job = job;
    slot->since_cancelled.restart();
  }
  return job;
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

std::vector<v1::Snapshot> JobQueue::snapshots(const std::string& id, int first, int count) {
  const std::scoped_lock lock(mutex_);
  return table_.snapshots(id, first, count);
}

v1::ServerStatus JobQueue::status() {
  const std::scoped_lock lock(mutex_);
  v1::ServerStatus status;
  for (const Slot& slot : pool_.slots()) *status.add_workers() = slot.status();
  status.set_no_gpu_reason(pool_.no_gpu_reason());
  status.set_queued_jobs(static_cast<int>(table_.count(v1::Job::QUEUED)));
  status.set_running_jobs(static_cast<int>(table_.count(v1::Job::RUNNING)));
  return status;
}

v1::Job JobQueue::await_change(const std::string& id, Bookmark& seen, Timeout timeout) {
  const auto heartbeats = [&] {
    const Slot* slot = pool_.with_job(id);
    return slot == nullptr ? 0 : slot->heartbeats;
  };
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, timeout,
                    [&] { return closed_ || changes_ != seen.changes || heartbeats() != seen.heartbeats; });
  expect_open();
  seen = {changes_, heartbeats()};
  return present(load(id));
}

std::optional<v1::Job> JobQueue::lease(const std::string& worker_id, Timeout timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  std::unique_lock lock(mutex_);
  while (true) {
    expect_open();
    Slot* slot = pool_.with_worker(worker_id);
    if (slot == nullptr || slot->job)
      fail(Reason::kWrongState, "worker {} is unknown, or holds a job", quote(worker_id));
    if (!std::exchange(slot->ready, true)) {
      slot->last_exit.clear();
      announce();
    }
    if (auto job = table_.oldest_queued(pool_.filter_for(*slot))) {
      start(*job, *slot);
      return job;
    }
    if (!changed_.wait_until(lock, deadline, [&, seen = changes_] { return closed_ || changes_ != seen; }))
      return std::nullopt;
  }
}

std::optional<v1::Job> JobQueue::wanted(const Attempt& attempt) {
  const std::scoped_lock lock(mutex_);
  const v1::Job* job = running_job(holder_of(attempt));
  return job == nullptr ? std::nullopt : std::optional(*job);
}

bool JobQueue::heartbeat(const worker::v1::HeartbeatRequest& report) {
  const std::scoped_lock lock(mutex_);
  Slot* slot = holder_of(report.attempt());
  if (running_job(slot) == nullptr) return false;
  slot->progress = report.progress();
  slot->warnings.assign(report.warnings().begin(), report.warnings().end());
  ++slot->heartbeats;
  changed_.notify_all();
  return true;
}

bool JobQueue::add_snapshot(const worker::v1::ReportSnapshotRequest& report) {
  const std::scoped_lock lock(mutex_);
  v1::Job* held = running_job(holder_of(report.attempt()));
  if (held == nullptr) return false;
  if (report.index() < 0 || report.index() > held->snapshot_count())
    refuse("snapshot {} is out of order", report.index());
  v1::Job job = *held;
  job.set_snapshot_count(std::max(job.snapshot_count(), report.index() + 1));
  table_.put_snapshot(job, report.index(), report.snapshot());
  *held = std::move(job);
  announce();
  return true;
}

void JobQueue::finish(const worker::v1::ReportOutcomeRequest& outcome, const spec::Judgement& judgement) {
  const std::scoped_lock lock(mutex_);
  Slot* slot = holder_of(outcome.attempt());
  if (slot == nullptr) return;
  const bool faulty = reason_named(outcome.error().reason()) == Reason::kDeviceFault;
  if (const v1::Job* held = running_job(slot); held != nullptr && faulty) {
    lose_attempt(*held, spec::from_message(outcome.error()));
  } else if (held != nullptr) {
    v1::Job job = *held;
    record_outcome(job, outcome, judgement);
    save(job);
  }
  slot->job.reset();
  slot->ready = !faulty;
  announce();
}

void JobQueue::worker_started(const std::string& device_id, const std::string& worker_id, int pid) {
  const std::scoped_lock lock(mutex_);
  Slot& slot = *pool_.with_device(device_id);
  slot.worker_id = worker_id;
  slot.pid = pid;
}

void JobQueue::worker_ended(const std::string& worker_id, const std::string& how) {
  const std::scoped_lock lock(mutex_);
  Slot* slot = pool_.with_worker(worker_id);
  if (slot == nullptr) return;
  if (const v1::Job* job = running_job(slot)) lose_attempt(*job, Error(Reason::kWorkerLost, "the worker " + how));
  *slot = {.device = slot->device, .last_exit = how};
  announce();
}

bool JobQueue::ignores_cancel(const std::string& worker_id, double seconds) {
  const std::scoped_lock lock(mutex_);
  Slot* slot = pool_.with_worker(worker_id);
  return slot != nullptr && slot->job && running_job(slot) == nullptr && slot->since_cancelled.seconds() > seconds;
}

void JobQueue::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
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
  if (job.state() == v1::Job::QUEUED) job.set_waiting_reason(pool_.waiting_reason(job, table_));
  if (Slot* slot = pool_.with_job(job.id()); running_job(slot) != nullptr) {
    *job.mutable_progress() = slot->progress;
    for (const std::string& warning : slot->warnings) job.add_warnings(warning);
  }
  return job;
}

Slot* JobQueue::holder_of(const Attempt& attempt) {
  Slot* slot = pool_.with_job(attempt.job_id());
  return slot != nullptr && slot->job && slot->job->attempts() == attempt.number() ? slot : nullptr;
}

void JobQueue::save(const v1::Job& job) {
  table_.update(job);
  announce();
  spdlog::info("job {} is {}{}", job.id(), v1::Job::State_Name(job.state()),
               job.has_error() ? ": " + printable(job.error().message()) : "");
}

void JobQueue::announce() {
  ++changes_;
  changed_.notify_all();
}

void JobQueue::start(v1::Job& job, Slot& slot) {
  begin_attempt(job, slot.device);
  job.set_device_note(pool_.note_for(job.problem().device()));
  save(job);
  slot.job = job;
  slot.progress.Clear();
  slot.warnings.clear();
}

void JobQueue::lose_attempt(v1::Job job, const Error& cause) {
  job.set_lost_attempts(job.lost_attempts() + 1);
  if (job.lost_attempts() < kMaxLostAttempts) {
    requeue(job, cause.what());
  } else {
    *job.mutable_error() =
        spec::to_message(Error(cause.reason(), fmt::format("gave up after {} lost attempts; in the last, {}",
                                                           kMaxLostAttempts, cause.what())));
    end(job, v1::Job::FAILED);
  }
  save(job);
}

void JobQueue::expect_open() const {
  if (closed_) fail(Reason::kUnreachable, "the server is shutting down");
}

}  // namespace sim
