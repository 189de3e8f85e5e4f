#include "server/queue/slot.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/core/portable.h"

namespace sim {
namespace {

v1::WorkerStatus::State state_of(const Slot& slot) {
  if (slot.worker_id.empty()) return slot.last_exit.empty() ? v1::WorkerStatus::STARTING : v1::WorkerStatus::DOWN;
  if (slot.user().job) return v1::WorkerStatus::BUSY;
  return slot.ready ? v1::WorkerStatus::IDLE : v1::WorkerStatus::STARTING;
}

}  // namespace

const Slot* Slot::borrower() const {
  const bool is_lent =
      last_borrower != nullptr && last_borrower->job && std::ranges::count(last_borrower->partners, this) > 0;
  return is_lent ? last_borrower : nullptr;
}

int Slot::nodes_for(const Need& need) const { return divide_up(need.devices, devices_a_node()); }

bool Slot::suits(const Need& need) const {
  const int nodes = nodes_for(need);
  const bool has_nodes = seat.nodes > 1 ? need.spans_nodes && nodes > 1 && nodes <= seat.nodes : nodes == 1;
  return need.memory_bytes <= device.memory_bytes() && has_nodes &&
         (need.devices == 1 || partners_for(need) <= count_twins_in_use());
}

int Slot::count_twins_in_use() const { return static_cast<int>(std::ranges::count_if(twins, &Slot::takes_jobs)); }

std::vector<Slot*> Slot::free_twins() const {
  std::vector<Slot*> found;
  std::ranges::copy_if(twins, std::back_inserter(found), &Slot::is_free);
  return found;
}

std::string Slot::title() const {
  return fmt::format("the {} ({}){}{}", v1::Device::Kind_Name(device.kind()), device.name(),
                     device.host().empty() ? "" : " of ", device.host());
}

std::string Slot::obstacle(const std::string& reader) const {
  if (drain_reason) return fmt::format("{} is drained{}{}", title(), drain_reason->empty() ? "" : ": ", *drain_reason);
  if (const std::optional<v1::Job>& held = user().job)
    return fmt::format("{} is running {}", title(),
                       held->owner() == reader ? "job " + held->id() : "another user's job");
  if (leaving) return title() + " is leaving";
  if (ready) return held_back;
  if (last_exit.empty()) return fmt::format("the worker for {} is starting", title());
  return fmt::format("the worker for {} {} and is being replaced", title(), last_exit);
}

v1::WorkerStatus Slot::status() const {
  v1::WorkerStatus status;
  *status.mutable_device() = device;
  status.set_state(state_of(*this));
  status.set_pid(pid);
  if (const std::optional<v1::Job>& held = user().job) {
    status.set_job_id(held->id());
    status.set_job_name(held->name());
    status.set_job_owner(held->owner());
    status.set_job_fraction_done(user().progress.fraction_done());
  }
  status.set_label(label);
  status.set_drained(drain_reason.has_value());
  status.set_drain_reason(drain_reason.value_or(""));
  status.set_last_exit(last_exit);
  status.set_overdue(overdue);
  return status;
}

v1::Job* running_job(Slot* slot) {
  return slot != nullptr && slot->job && slot->job->state() == v1::Job::RUNNING ? &*slot->job : nullptr;
}

}  // namespace sim
