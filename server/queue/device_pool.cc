#include "server/queue/device_pool.h"

#include <algorithm>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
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
std::string obstacle(const Slot& slot, const Slot& user, const std::string& reader) {
  if (const std::optional<std::string>& reason = slot.drain_reason)
    return fmt::format("{} is drained{}{}", label_of(slot.device), reason->empty() ? "" : ": ", *reason);
  if (user.job) {
    return fmt::format("{} is running {}", label_of(slot.device),
                       user.job->owner() == reader ? "job " + user.job->id() : "another user's job");
  }
  if (slot.ready) return slot.held_back;
  if (slot.last_exit.empty()) return fmt::format("the worker for {} is starting", label_of(slot.device));
  return fmt::format("the worker for {} {} and is being replaced", label_of(slot.device), slot.last_exit);
}

v1::WorkerStatus::State state_of(const Slot& slot, const Slot& user) {
  if (slot.worker_id.empty()) return v1::WorkerStatus::DOWN;
  if (user.job) return v1::WorkerStatus::BUSY;
  return slot.ready ? v1::WorkerStatus::IDLE : v1::WorkerStatus::STARTING;
}

v1::WorkerStatus status_of(const Slot& slot, const Slot& user) {
  v1::WorkerStatus status;
  *status.mutable_device() = slot.device;
  status.set_state(state_of(slot, user));
  status.set_pid(slot.pid);
  if (user.job) {
    status.set_job_id(user.job->id());
    status.set_job_name(user.job->name());
    status.set_job_owner(user.job->owner());
    status.set_job_fraction_done(user.progress.fraction_done());
  }
  status.set_label(slot.label);
  status.set_drained(slot.drain_reason.has_value());
  status.set_drain_reason(slot.drain_reason.value_or(""));
  status.set_last_exit(slot.last_exit);
  status.set_overdue(slot.overdue);
  return status;
}

bool are_twins(const Slot& first, const Slot& second) {
  return &first != &second && first.device.kind() == v1::Device::GPU && first.device.name() == second.device.name();
}

}  // namespace

v1::Problem::Device device_wanted_by(const v1::Job& job) {
  const v1::Grading& grading = job.grading();
  if (grading.contest().empty()) return job.problem().device();
  return grading.stage() == v1::Grading::RUN && grading.gpus() > 0 ? v1::Problem::AUTO : v1::Problem::CPU;
}

v1::Job* running_job(Slot* slot) {
  return slot != nullptr && slot->job && slot->job->state() == v1::Job::RUNNING ? &*slot->job : nullptr;
}

DevicePool::DevicePool(const worker::v1::DeviceList& devices) : survey_(devices) {
  for (int gpus = 0; const v1::Device& device : devices.devices())
    slots_.push_back({device, device.kind() == v1::Device::GPU ? fmt::format("gpu{}", gpus++) : device.id()});
}

v1::ServerStatus DevicePool::status() const {
  v1::ServerStatus status;
  for (const Slot& slot : slots_) {
    *status.add_workers() = status_of(slot, user_of(slot));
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

std::vector<Slot*> DevicePool::named(const std::vector<std::string>& names) {
  const auto is_called = [](const Slot& slot, const std::string& name) {
    const std::string word = lower_case(name);
    return word == slot.label || word == lower_case(slot.device.id()) ||
           word == lower_case(v1::Device::Kind_Name(slot.device.kind()));
  };
  for (const std::string& name : names) {
    if (std::ranges::none_of(slots_, [&](const Slot& slot) { return is_called(slot, name); }))
      fail(Reason::kNotFound, "there is no device {}; see `simctl status`", quote(name));
  }
  std::vector<Slot*> slots;
  for (Slot& slot : slots_) {
    if (names.empty() || std::ranges::any_of(names, [&](const std::string& name) { return is_called(slot, name); }))
      slots.push_back(&slot);
  }
  return slots;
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

bool DevicePool::has_tighter_fit(const Slot& slot, std::int64_t memory_bytes) const {
  return std::ranges::any_of(slots_, [&](const Slot& other) {
    return is_free(other) && other.device.kind() == slot.device.kind() && other.device.memory_bytes() >= memory_bytes &&
           other.device.memory_bytes() < slot.device.memory_bytes();
  });
}

bool DevicePool::takes_a_pair(const v1::Job& job) const {
  return job.grading().stage() == v1::Grading::RUN && job.grading().gpus() > 1 && has_twins();
}

bool DevicePool::has_twins() const {
  return std::ranges::any_of(slots_, [&](const Slot& slot) {
    return std::ranges::any_of(slots_, [&](const Slot& other) { return are_twins(slot, other); });
  });
}

bool DevicePool::has_twin(const Slot& slot) const {
  return std::ranges::any_of(slots_, [&](const Slot& other) { return are_twins(slot, other) && !other.drain_reason; });
}

std::string DevicePool::free_twin_of(const Slot& slot) const {
  const auto twin =
      std::ranges::find_if(slots_, [&](const Slot& other) { return are_twins(slot, other) && is_free(other); });
  return twin == slots_.end() ? "" : twin->device.id();
}

const Slot* DevicePool::borrower_of(const Slot& slot) const {
  const auto borrower = std::ranges::find_if(
      slots_, [&](const Slot& other) { return other.job && other.partner_id == slot.device.id(); });
  return borrower == slots_.end() ? nullptr : &*borrower;
}

bool DevicePool::is_free(const Slot& slot) const {
  return slot.asking && !slot.drain_reason && borrower_of(slot) == nullptr;
}

const Slot& DevicePool::user_of(const Slot& slot) const {
  const Slot* borrower = borrower_of(slot);
  return borrower == nullptr ? slot : *borrower;
}

std::vector<std::string> DevicePool::owners_running(v1::Device::Kind kind, bool for_each_device) const {
  std::vector<std::string> owners;
  for (const Slot& slot : slots_) {
    if (slot.device.kind() == kind && slot.job && slot.job->state() == v1::Job::RUNNING)
      owners.insert(owners.end(), for_each_device && !slot.partner_id.empty() ? 2 : 1, slot.job->owner());
  }
  return owners;
}

double DevicePool::fraction_done_in(const std::string& group_id) const {
  double sum = 0;
  for (const Slot& slot : slots_) {
    if (slot.job && slot.job->state() == v1::Job::RUNNING && slot.job->group_id() == group_id)
      sum += slot.progress.fraction_done();
  }
  return sum;
}

void DevicePool::expect_placeable(v1::Problem::Device requested, const v1::Job& job) const {
  const Slot* roomiest = largest(kind_for(requested));
  if (roomiest == nullptr) fail(Reason::kNoSuchDevice, "device: the server has no GPU: {}", survey_.no_gpu_reason());
  spec::expect_room(job.problem(), job.memory_bytes(), roomiest->device.memory_bytes(), label_of(roomiest->device));
}

std::string DevicePool::note_for(const v1::Job& job) const {
  if (job.problem().device() != v1::Problem::AUTO && job.grading().gpus() == 0) return "";
  if (largest(v1::Device::GPU) == nullptr) return "using the CPU, as the server has no GPU: " + survey_.no_gpu_reason();
  return job.grading().gpus() > 1 && !has_twins() ? "using one GPU, as the server has no two of one model" : "";
}

std::pair<int, std::vector<std::string>> DevicePool::outlook(v1::Device::Kind kind, const v1::Job& job) const {
  int free_slots = 0;
  std::vector<std::string> causes;
  for (const Slot& slot : slots_) {
    if (slot.device.kind() != kind || slot.device.memory_bytes() < job.memory_bytes()) continue;
    if (std::string cause = obstacle(slot, user_of(slot), job.owner()); cause.empty()) {
      ++free_slots;
    } else if (std::ranges::count(causes, cause) == 0) {
      causes.push_back(std::move(cause));
    }
  }
  return {free_slots, causes};
}

}  // namespace sim
