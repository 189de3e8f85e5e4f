// The part of JobQueue that deals with the devices of other hosts.

#include <algorithm>
#include <limits>

#include "server/queue/job_queue.h"

namespace sim {

void JobQueue::add_host(const Seat& seat, const worker::v1::DeviceList& devices) {
  const std::scoped_lock lock(mutex_);
  if (stopping_) fail(Reason::kUnreachable, "the server is stopping");
  reshape_pool([&] { drains_.restore(pool_.add_host(seat, devices)); });
}

HostNews JobQueue::look_at_host(const std::string& host_id, bool leaving, double idle_seconds) {
  const std::scoped_lock lock(mutex_);
  const std::vector<Slot*> slots = pool_.on_host(host_id);
  HostNews news;
  news.order.set_stopping(stopping_);
  news.order.set_leave(std::ranges::all_of(slots, [&](const Slot* slot) {
    const bool starting = !slot->ready && !slot->overdue && slot->last_exit.empty();
    return !slot->job && !starting && slot->idle.seconds() >= idle_seconds;
  }));
  for (Slot* slot : slots) {
    if ((leaving || news.order.leave()) && !std::exchange(slot->leaving, true))
      wake_workers();  // as a larger device may have stood back for it
    if (!slot->worker_id.empty()) (*news.order.mutable_vitals())[slot->worker_id] = vitals_of(*slot);
    news.has_worked = news.has_worked || slot->ever_worked;
    if (!slot->last_exit.empty() && !slot->leaving) news.last_exit = slot->last_exit;
  }
  return news;
}

void JobQueue::remove_host(const std::string& host_id, const std::string& how, bool lost) {
  const std::scoped_lock lock(mutex_);
  for (Slot* slot : pool_.on_host(host_id)) {
    end_shift(*slot, how, lost && !slot->leaving);
    slot->leaving = true;
  }
  reshape_pool([&] { pool_.remove_host(host_id); });
}

int JobQueue::shortage(v1::Device::Kind kind, int most) {
  const std::scoped_lock lock(mutex_);
  return obstacle().empty() ? scheduler_.shortage(kind, most) : 0;
}

std::vector<int> JobQueue::shortage_of_nodes(v1::Device::Kind kind) {
  const std::scoped_lock lock(mutex_);
  return obstacle().empty() ? scheduler_.shortage_of_nodes(kind) : std::vector<int>();
}

void JobQueue::expect_more_like(const v1::Device& given) {
  const std::scoped_lock lock(mutex_);
  v1::Device& expected = pool_.prospect(given.kind()).slot.device;
  const bool first = expected.memory_bytes() == std::numeric_limits<std::int64_t>::max();
  if (first || given.compute_capability() < expected.compute_capability())
    expected.set_compute_capability(given.compute_capability());
  if (!first && given.memory_bytes() <= expected.memory_bytes()) return;
  expected.set_name(given.name() + ", the largest that Slurm has given");
  reshape_pool([&] { expected.set_memory_bytes(given.memory_bytes()); });
}

void JobQueue::set_outlook(v1::Device::Kind kind, const std::string& outlook) {
  const std::scoped_lock lock(mutex_);
  pool_.prospect(kind).outlook = outlook;
}

int JobQueue::oldest_compute_capability() {
  const std::scoped_lock lock(mutex_);
  return pool_.oldest_compute_capability();
}

std::int64_t JobQueue::host_memory_bytes() {
  const std::scoped_lock lock(mutex_);
  return pool_.host_memory_bytes();
}

// The first GPU to come, or the last to go, moves the jobs that would take either kind. The widest hosts
// decide how many devices a job gets.
void JobQueue::reshape_pool(const std::function<void()>& change) {
  const auto shape = [&] {
    return std::tuple(pool_.kind_for(v1::Problem::AUTO), pool_.widest(v1::Device::GPU), pool_.offers(v1::Device::GPU),
                      pool_.offers(v1::Device::CPU));
  };
  const auto before = shape();
  change();
  if (shape() != before) {
    scheduler_.forget_jobs();
    table_.for_each_queued([&](const v1::Job& job) { scheduler_.follow(job); });
  }
  wake_workers();
}

}  // namespace sim
