// The part of JobQueue that deals with workers.

#include <algorithm>
#include <utility>

#include "kernels/core/fail.h"
#include "proto/spec/messages.h"
#include "server/queue/job_log.h"
#include "server/queue/job_queue.h"
#include "server/queue/transitions.h"

namespace sim {
namespace {

constexpr std::chrono::milliseconds kBetweenLooksForRoom{200};

worker::v1::Launch launch_of(const v1::Job& job, const Slot& slot, const Scheduler::Choice& choice) {
  worker::v1::Launch launch;
  launch.set_ranks(job.spread().ranks());
  launch.add_device_ids(slot.device.id());
  for (const Slot* partner : choice.partners) launch.add_device_ids(partner->device.id());
  launch.set_nodes(choice.nodes);
  launch.set_allocated(slot.seat.allocated);
  return launch;
}

}  // namespace

worker::v1::LeaseResponse JobQueue::lease(const std::string& worker_id, Timeout timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  std::condition_variable may_lease;
  std::unique_lock lock(mutex_);
  while (true) {
    if (closed_) fail(Reason::kUnreachable, "the server is shutting down");
    Slot* slot = pool_.with_worker(worker_id);
    if (slot == nullptr || slot->job)
      fail(Reason::kWrongState, "worker {} is unknown, or holds a job", quote(worker_id));
    if (!std::exchange(slot->ready, true)) slot->idle.restart();
    slot->overdue = false;
    slot->last_exit.clear();
    slot->held_back.clear();
    if (const bool lent = slot->borrower() != nullptr; !std::exchange(slot->told_to_leave, lent) && lent) {
      worker::v1::LeaseResponse notice;
      notice.set_leave_device(true);
      return notice;
    }
    const Scheduler::Choice choice = obstacle().empty() ? scheduler_.choose(*slot) : Scheduler::Choice();
    if (!choice.job_id.empty()) return start(choice, *slot);
    const auto now = std::chrono::steady_clock::now();
    if (now >= deadline) return {};
    if (!std::exchange(slot->polling, choice.look_again) && slot->polling) wake_workers();  // to be held back too
    slot->asking = &may_lease;
    may_lease.wait_until(lock, choice.look_again ? std::min(deadline, now + kBetweenLooksForRoom) : deadline);
    if (Slot* still = pool_.with_worker(worker_id)) still->asking = nullptr;
  }
}

Caller JobQueue::role_of(const std::string& worker_id) {
  const std::scoped_lock lock(mutex_);
  const Slot* slot = pool_.with_worker(worker_id);
  if (slot == nullptr || !slot->job) fail(Reason::kWrongState, "worker {} holds no job", quote(worker_id));
  return {.name = slot->job->owner(), .admin = slot->job->has_grading()};
}

std::optional<v1::Job> JobQueue::wanted(const Attempt& attempt) {
  const std::scoped_lock lock(mutex_);
  const v1::Job* job = running_job(holder_of(attempt));
  return job == nullptr ? std::nullopt : std::optional(*job);
}

bool JobQueue::heartbeat(const worker::v1::HeartbeatRequest& report) {
  const std::scoped_lock lock(mutex_);
  if (Slot* sender = pool_.with_worker(report.attempt().worker_id())) {
    ++sender->heartbeats;
    sender->pulse = report.pulse();
  }
  Slot* slot = holder_of(report.attempt());
  if (running_job(slot) == nullptr) return false;
  slot->progress = report.progress();
  bulletin_.post_progress(report.attempt().job_id(), report.progress());
  if (!std::ranges::equal(slot->warnings, report.warnings())) {
    slot->warnings.assign(report.warnings().begin(), report.warnings().end());
    bulletin_.post_change(report.attempt().job_id());
  }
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
  bulletin_.post_change(held->id());
  return true;
}

bool JobQueue::add_checkpoint(const worker::v1::ReportCheckpointRequest& report) {
  const std::scoped_lock lock(mutex_);
  v1::Job* held = running_job(holder_of(report.attempt()));
  if (held == nullptr || !report.has_checkpoint()) return held != nullptr;
  v1::Job job = *held;
  job.set_checkpoint_step(report.checkpoint().step());
  table_.put_checkpoint(job, report.checkpoint());
  *held = std::move(job);
  bulletin_.post_change(held->id());
  log_job(spdlog::level::debug, *held, fmt::format("has a checkpoint at step {}", held->checkpoint_step()));
  return true;
}

void JobQueue::finish(const worker::v1::ReportOutcomeRequest& outcome, const spec::Judgement& judgement) {
  const std::scoped_lock lock(mutex_);
  Slot* slot = holder_of(outcome.attempt());
  if (slot == nullptr) return;
  const Reason reason = reason_named(outcome.error().reason());
  const bool faulty = reason == Reason::kDeviceFault;
  if (const v1::Job* held = running_job(slot); held != nullptr && (faulty || reason == Reason::kWorkerLost)) {
    lose_attempt(*held, spec::from_message(outcome.error()));
  } else if (held != nullptr) {
    v1::Job job = *held;
    outcome.has_built() ? queue_runs(job) : record_outcome(job, outcome, judgement);
    save({&job, 1}, outcome.has_built() ? "it is built" : v1::Job::Verdict_Name(job.verdict()), outcome);
  }
  slot->job.reset();
  slot->idle.restart();
  slot->ready = !faulty;
  if (!slot->partners.empty()) wake_workers();
  for (Slot* partner : std::exchange(slot->partners, {})) partner->idle.restart();
}

void JobQueue::worker_started(const std::string& device_id, const std::string& worker_id, int pid,
                              const std::string& host_id) {
  const std::scoped_lock lock(mutex_);
  for (Slot* slot : pool_.on_host(host_id)) {
    if (slot->device.id() != device_id || !slot->worker_id.empty()) continue;
    pool_.seat_worker(*slot, worker_id, pid);
    return;
  }
  fail(Reason::kWrongState, "device {} is unknown, or has a worker", quote(device_id));
}

void JobQueue::worker_overdue(const std::string& worker_id) {
  const std::scoped_lock lock(mutex_);
  if (Slot* slot = pool_.with_worker(worker_id); slot != nullptr && !slot->ready && !std::exchange(slot->overdue, true))
    spdlog::warn("the worker for {} is slow to start", slot->label);
}

void JobQueue::worker_ended(const std::string& worker_id, const std::string& how, bool lost) {
  const std::scoped_lock lock(mutex_);
  if (Slot* slot = pool_.with_worker(worker_id)) end_shift(*slot, how, lost);
}

worker::v1::Vitals JobQueue::vitals(const std::string& worker_id) {
  const std::scoped_lock lock(mutex_);
  const Slot* slot = pool_.with_worker(worker_id);
  return slot == nullptr ? worker::v1::Vitals() : vitals_of(*slot);
}

void JobQueue::set_data_problem(const std::string& problem) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(data_problem_, problem) == problem) return;
  if (problem.empty()) {
    spdlog::info("the data folder is usable again");
  } else {
    spdlog::error("no job can start: {}", printable(problem));
  }
  wake_workers();
}

void JobQueue::stop_leasing() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
}

void JobQueue::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  for (const Slot* slot : pool_.named({})) slot->wake();
  bulletin_.close();
}

worker::v1::Vitals JobQueue::vitals_of(const Slot& slot) {
  worker::v1::Vitals vitals;
  vitals.set_heartbeats(slot.heartbeats);
  vitals.set_pulse(slot.pulse);
  vitals.set_ready(slot.ready);
  vitals.set_has_worked(slot.has_worked);
  vitals.set_holds_job(slot.job.has_value());
  vitals.set_job_cancelled(slot.job && slot.job->state() != v1::Job::RUNNING);
  return vitals;
}

Slot* JobQueue::holder_of(const Attempt& attempt) {
  Slot* slot = pool_.with_worker(attempt.worker_id());
  const bool holds = slot != nullptr && slot->job && slot->job->id() == attempt.job_id();
  return holds && slot->job->attempts() == attempt.number() ? slot : nullptr;
}

worker::v1::LeaseResponse JobQueue::start(const Scheduler::Choice& choice, Slot& slot) {
  v1::Job job = load(choice.job_id);
  worker::v1::LeaseResponse lease;
  if (auto checkpoint = table_.checkpoint(job.id())) *lease.mutable_checkpoint() = std::move(*checkpoint);
  begin_attempt(job, slot.device);
  job.set_device_note(pool_.note_for(job));
  if (job.has_spread()) {
    *lease.mutable_launch() = launch_of(job, slot, choice);
    job.mutable_spread()->set_devices(lease.launch().device_ids_size() * choice.nodes);
    job.mutable_spread()->set_nodes(choice.nodes);
  }
  save(job, fmt::format("attempt {} on {}, from step {}", job.attempts(),
                        slot.is_remote() ? slot.label : slot.device.id(), job.start_step()));
  lease.mutable_attempt()->set_job_id(job.id());
  lease.mutable_attempt()->set_number(job.attempts());
  lease.mutable_attempt()->set_worker_id(slot.worker_id);
  if (job.grading().contest().empty()) *lease.mutable_problem() = job.problem();
  if (job.has_grading()) *lease.mutable_grading() = job.grading();
  if (job.has_grading() && !choice.partners.empty()) lease.set_partner_id(choice.partners.front()->device.id());
  slot.partners = choice.partners;
  for (Slot* partner : slot.partners) partner->last_borrower = &slot;
  slot.job = std::move(job);
  slot.has_worked = slot.ever_worked = true;
  slot.polling = false;
  slot.progress.Clear();
  slot.warnings.clear();
  if (!slot.partners.empty()) wake_workers();  // they are to leave their devices
  return lease;
}

void JobQueue::wake_workers() {
  pool_.wake_one_of_each_sort([&](v1::Device::Kind kind) { return scheduler_.has_jobs_for(kind); });
}

void JobQueue::end_shift(Slot& slot, const std::string& how, bool lost) {
  if (const v1::Job* job = running_job(&slot)) {
    const std::string cause =
        fmt::format("the worker {}{}", slot.is_remote() ? "on " + slot.device.host() + " " : "", how);
    if (lost) {
      lose_attempt(*job, Error(Reason::kWorkerLost, cause));
    } else if (stopping_) {
      try_again(*job, "the server stopped");
    } else if (const std::string waste = note_interruption(*job, slot.seat); !waste.empty()) {
      lose_attempt(*job, Error(Reason::kWorkerLost, cause + ", with no checkpoint " + waste));
    } else {
      try_again(*job, cause);
    }
  }
  if (slot.job) slot.idle.restart();
  slot.wake();  // ends its last call
  pool_.dismiss_worker(slot, how);
  wake_workers();
}

// Says why it counts as a loss, if it does. Otherwise a job could be started, and paid for, without end.
std::string JobQueue::note_interruption(const v1::Job& job, const Seat& seat) {
  if (seat.host_id.empty() || job.checkpoint_step() != job.start_step()) {
    fruitless_attempts_.erase(job.id());
    return "";
  }
  if (seconds_in_attempt(job) > seat.lifetime_seconds / 2) return "in over half of slurm.time";
  const int count = ++fruitless_attempts_[job.id()];
  return count > kMaxFruitlessAttempts ? fmt::format("in {} attempts", count) : "";
}

void JobQueue::try_again(v1::Job job, const std::string& cause) {
  requeue(job, cause);
  save(job, cause);
}

void JobQueue::lose_attempt(v1::Job job, const Error& cause) {
  job.set_lost_attempts(job.lost_attempts() + 1);
  if (job.lost_attempts() < kMaxLostAttempts) {
    try_again(std::move(job), cause.what());
    return;
  }
  *job.mutable_error() = spec::to_message(Error(
      cause.reason(), fmt::format("gave up after {} lost attempts; in the last, {}", kMaxLostAttempts, cause.what())));
  end(job, v1::Job::FAILED);
  save(job);
}

}  // namespace sim
