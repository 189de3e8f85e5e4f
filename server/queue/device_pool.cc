#include "server/queue/device_pool.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "kernels/core/fail.h"
#include "proto/spec/spec.h"

namespace sim {
namespace {

template <class Test>
Slot* find_slot(std::vector<Slot>& slots, const Test& test) {
  const auto found = std::ranges::find_if(slots, test);
  return found == slots.end() ? nullptr : &*found;
}

std::string label_of(const v1::Device& device) {
  return fmt::format("the {} ({})", v1::Device::Kind_Name(device.kind()), device.name());
}

// Empty if the slot could take a job now.
std::string obstacle(const Slot& slot) {
  if (slot.job) return fmt::format("{} is running job {}", label_of(slot.device), slot.job->id());
  if (slot.ready) return slot.held_back;
  if (slot.last_exit.empty()) return fmt::format("the worker for {} is starting", label_of(slot.device));
  return fmt::format("the worker for {} {} and is being replaced", label_of(slot.device), slot.last_exit);
}

v1::WorkerStatus::State state_of(const Slot& slot) {
  if (slot.worker_id.empty()) return v1::WorkerStatus::DOWN;
  if (slot.job) return v1::WorkerStatus::BUSY;
  return slot.ready ? v1::WorkerStatus::IDLE : v1::WorkerStatus::STARTING;
}

v1::WorkerStatus status_of(const Slot& slot) {
  v1::WorkerStatus status;
  *status.mutable_device() = slot.device;
  status.set_state(state_of(slot));
  status.set_pid(slot.pid);
  if (slot.job) status.set_job_id(slot.job->id());
  status.set_last_exit(slot.last_exit);
  status.set_overdue(slot.overdue);
  return status;
}

}  // namespace

v1::Job* running_job(Slot* slot) {
  return slot != nullptr && slot->job && slot->job->state() == v1::Job::RUNNING ? &*slot->job : nullptr;
}

DevicePool::DevicePool(const worker::v1::DeviceList& devices) : survey_(devices) {
  for (const v1::Device& device : devices.devices()) slots_.push_back({.device = device});
}

v1::ServerStatus DevicePool::status() const {
  v1::ServerStatus status;
  for (const Slot& slot : slots_) {
    *status.add_workers() = status_of(slot);
    if (!slot.held_back.empty()) status.set_data_problem(slot.held_back);
  }
  status.set_healthy(status.data_problem().empty() && std::ranges::all_of(slots_, [](const Slot& slot) {
                       return slot.last_exit.empty() && !slot.overdue;
                     }));
  status.set_no_gpu_reason(survey_.no_gpu_reason());
  status.set_driver(survey_.driver());
  status.set_gpu_broken(survey_.gpu_broken());
  *status.mutable_missing_libraries() = survey_.missing_libraries();
  return status;
}

Slot* DevicePool::with_device(const std::string& device_id) {
  return find_slot(slots_, [&](const Slot& slot) { return slot.device.id() == device_id; });
}

Slot* DevicePool::with_worker(const std::string& worker_id) {
  return find_slot(slots_, [&](const Slot& slot) { return !worker_id.empty() && slot.worker_id == worker_id; });
}

Slot* DevicePool::with_job(const std::string& job_id) {
  return find_slot(slots_, [&](const Slot& slot) { return slot.job && slot.job->id() == job_id; });
}

const Slot* DevicePool::largest(v1::Device::Kind kind) const {
  const Slot* best = nullptr;
  for (const Slot& slot : slots_) {
    if (slot.device.kind() == kind && (best == nullptr || slot.device.memory_bytes() > best->device.memory_bytes()))
      best = &slot;
  }
  return best;
}

v1::Device::Kind DevicePool::kind_for(v1::Problem::Device requested) const {
  if (requested == v1::Problem::AUTO) return largest(v1::Device::GPU) != nullptr ? v1::Device::GPU : v1::Device::CPU;
  return requested == v1::Problem::GPU ? v1::Device::GPU : v1::Device::CPU;
}

JobFilter DevicePool::filter_for(const Slot& slot) const {
  const v1::Device::Kind kind = slot.device.kind();
  return {kind == v1::Device::GPU ? v1::Problem::GPU : v1::Problem::CPU, kind == kind_for(v1::Problem::AUTO),
          slot.device.memory_bytes()};
}

void DevicePool::expect_placeable(v1::Problem::Device requested, std::int64_t memory_bytes) const {
  const Slot* roomiest = largest(kind_for(requested));
  if (roomiest == nullptr) fail(Reason::kNoSuchDevice, "device: the server has no GPU: {}", survey_.no_gpu_reason());
  spec::expect_room(memory_bytes, roomiest->device.memory_bytes(), label_of(roomiest->device));
}

std::string DevicePool::note_for(v1::Problem::Device requested) const {
  if (requested != v1::Problem::AUTO || kind_for(requested) == v1::Device::GPU) return "";
  return "using the CPU, as the server has no GPU: " + survey_.no_gpu_reason();
}

std::string DevicePool::waiting_reason(const v1::Job& job, const JobTable& table) const {
  const v1::Problem::Device requested = table.requested_device(job.id());
  try {
    expect_placeable(requested, job.memory_bytes());
  } catch (const Error& error) {
    return error.what();  // the daemon has restarted with other devices
  }
  const v1::Device::Kind kind = kind_for(requested);
  std::vector<std::string> causes;
  std::int64_t free_slots = 0;
  for (const Slot& slot : slots_) {
    if (slot.device.kind() != kind || slot.device.memory_bytes() < job.memory_bytes()) continue;
    if (std::string cause = obstacle(slot); cause.empty()) {
      ++free_slots;
    } else {
      causes.push_back(std::move(cause));
    }
  }
  const std::int64_t ahead = table.count_queued_before(job.id(), filter_for(*largest(kind)));
  if (ahead < free_slots) return "";
  if (ahead > 0) {
    causes.push_back(fmt::format("{}{} {} ahead in the queue", ahead == JobTable::kMostCountedAhead ? "at least " : "",
                                 ahead, ahead == 1 ? "job is" : "jobs are"));
  }
  return fmt::to_string(fmt::join(causes, "; "));
}

}  // namespace sim
