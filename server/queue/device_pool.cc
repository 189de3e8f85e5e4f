#include "server/queue/device_pool.h"

#include <algorithm>
#include <limits>
#include <set>

#include "kernels/core/fail.h"
#include "kernels/core/portable.h"
#include "kernels/core/text.h"
#include "proto/spec/resources.h"

namespace sim {
namespace {

constexpr std::size_t kMostCauses = 4;

bool is_gpu(const Slot& slot) { return slot.device.kind() == v1::Device::GPU; }

bool is_called(const Slot& slot, const std::string& name) {
  const auto& device = slot.device;
  return !name.empty() &&
         std::ranges::count(std::array{slot.label, device.id(), device.host(), v1::Device::Kind_Name(device.kind())},
                            lower_case(name), lower_case) > 0;
}

Need need_on(const Offer& offer, v1::Device::Kind kind, const v1::Job& job) {
  const int sharing = divide_up(job.spread().ranks(), offer.devices);
  return {spec::memory_of_sharing(job.memory_bytes(), sharing, kind), divide_up(job.spread().ranks(), sharing), true};
}

}  // namespace

v1::Problem::Device device_wanted_by(const v1::Job& job) {
  const v1::Grading& grading = job.grading();
  if (grading.contest().empty()) return job.problem().device();
  return grading.stage() == v1::Grading::RUN && grading.gpus() > 0 ? v1::Problem::AUTO : v1::Problem::CPU;
}

int Prospect::nodes_for(const Need& need) const {
  if (supply == 0 || need.memory_bytes > slot.device.memory_bytes()) return 0;
  const int nodes = divide_up(need.devices, supply);
  return nodes <= (need.spans_nodes ? most_nodes : 1) ? nodes : 0;
}

DevicePool::DevicePool(const worker::v1::DeviceList& own, const Supplies& supplies) : survey_(own) {
  for (const v1::Device::Kind kind : {v1::Device::GPU, v1::Device::CPU}) {
    Prospect& prospect = prospects_[kind];
    const Supply supply = supplies.contains(kind) ? supplies.at(kind) : Supply();
    prospect.supply = supply.devices;
    prospect.most_nodes = supply.most_nodes;
    prospect.awaited = supply.devices > 0 || (supplies.empty() && own.devices().empty());
    if (supply.devices == 0 && prospect.awaited)
      prospect.outlook = "it runs on a worker that an admin starts; see `simctl worker --help`";
    v1::Device& device = prospect.slot.device;
    device.set_kind(kind);
    device.set_id("new " + v1::Device::Kind_Name(kind));
    device.set_name("any that joins");
    device.set_memory_bytes(std::numeric_limits<std::int64_t>::max());
    device.set_compute_capability(supply.compute_capability);
  }
  add_host({}, own);
}

std::vector<Slot*> DevicePool::add_host(const Seat& seat, const worker::v1::DeviceList& devices) {
  std::vector<Slot*> added;
  for (int gpus = 0; const v1::Device& device : devices.devices()) {
    Slot& slot = slots_.emplace_back();
    slot.device = device;
    slot.seat = seat;
    slot.label = is_gpu(slot) ? fmt::format("gpu{}", gpus++) : device.id();
    if (slot.is_remote()) slot.label = device.host() + "/" + slot.label;
    slot.drain_reason = prospect(device.kind()).slot.drain_reason;
    for (Slot* other : added) {
      if (other->device.kind() != device.kind() || other->device.name() != device.name()) continue;
      other->twins.push_back(&slot);
      slot.twins.push_back(other);
    }
    added.push_back(&slot);
  }
  return by_host_[seat.host_id] = added;
}

void DevicePool::remove_host(const std::string& host_id) {
  for (const Slot* slot : on_host(host_id)) by_worker_.erase(slot->worker_id);
  by_host_.erase(host_id);
  slots_.remove_if([&](const Slot& slot) { return slot.seat.host_id == host_id; });
}

void DevicePool::seat_worker(Slot& slot, const std::string& worker_id, int pid) {
  slot.worker_id = worker_id;
  slot.pid = pid;
  by_worker_[worker_id] = &slot;
}

void DevicePool::dismiss_worker(Slot& slot, const std::string& how) {
  by_worker_.erase(slot.worker_id);
  static_cast<Shift&>(slot) = {.last_exit = how};
}

void DevicePool::wake_one_of_each_sort(const std::function<bool(v1::Device::Kind)>& has_jobs_for) const {
  const bool for_gpus = has_jobs_for(v1::Device::GPU);
  const bool for_cpus = has_jobs_for(v1::Device::CPU);
  std::set<std::tuple<bool, std::int64_t, int, int, std::size_t, bool>> sorts;
  for (const Slot& slot : slots_) {
    if (slot.asking == nullptr) continue;
    if (slot.told_to_leave != (slot.borrower() != nullptr)) slot.wake();
    if (!slot.is_free() || !(is_gpu(slot) ? for_gpus : for_cpus)) continue;
    if (sorts
            .emplace(is_gpu(slot), slot.device.memory_bytes(), slot.seat.nodes, slot.count_twins_in_use(),
                     slot.free_twins().size(), slot.polling)
            .second)
      slot.wake();
  }
}

v1::ServerStatus DevicePool::status() const {
  v1::ServerStatus status;
  for (const Slot& slot : slots_) {
    *status.add_workers() = slot.status();
    if (!slot.held_back.empty()) status.set_data_problem(slot.held_back);
  }
  status.set_healthy(status.data_problem().empty() && std::ranges::all_of(slots_, [](const Slot& slot) {
                       return slot.is_remote() || (slot.last_exit.empty() && !slot.overdue);
                     }));
  if (survey_.gpu_broken() || kind_for(v1::Problem::AUTO) == v1::Device::CPU)
    status.set_no_gpu_reason(survey_.no_gpu_reason());
  if (!survey_.devices().empty()) status.set_no_mpi_reason(survey_.no_mpi_reason());
  status.set_driver(survey_.driver());
  status.set_gpu_broken(survey_.gpu_broken());
  *status.mutable_missing_libraries() = survey_.missing_libraries();
  return status;
}

Slot* DevicePool::with_worker(const std::string& worker_id) {
  const auto found = by_worker_.find(worker_id);
  return found == by_worker_.end() ? nullptr : found->second;
}

Slot* DevicePool::with_job(const std::string& job_id) {
  const auto found =
      std::ranges::find_if(slots_, [&](const Slot& slot) { return slot.job && slot.job->id() == job_id; });
  return found == slots_.end() ? nullptr : &*found;
}

std::vector<Slot*> DevicePool::on_host(const std::string& host_id) {
  const auto found = by_host_.find(host_id);
  return found == by_host_.end() ? std::vector<Slot*>() : found->second;
}

std::vector<Slot*> DevicePool::named(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const auto answers = [&](const Slot& slot) { return is_called(slot, name); };
    if (std::ranges::none_of(slots_, answers) && std::ranges::none_of(prospects_, [&](const auto& each) {
          return each.second.awaited && answers(each.second.slot);
        }))
      fail(Reason::kNotFound, "there is no device {}; see `simctl status`", quote(name));
  }
  std::vector<Slot*> slots;
  const auto consider = [&](Slot& slot) {
    if (names.empty() || std::ranges::any_of(names, [&](const std::string& name) { return is_called(slot, name); }))
      slots.push_back(&slot);
  };
  std::ranges::for_each(slots_, consider);
  for (auto& entry : prospects_) consider(entry.second.slot);
  return slots;
}

const Slot* DevicePool::largest(v1::Device::Kind kind) const {
  const Slot* best = prospect(kind).awaited ? &prospect(kind).slot : nullptr;
  for (const Slot& slot : slots_) {
    if (slot.device.kind() == kind && (best == nullptr || slot.device.memory_bytes() > best->device.memory_bytes()))
      best = &slot;
  }
  return best;
}

v1::Device::Kind DevicePool::kind_for(v1::Problem::Device requested) const {
  if (requested != v1::Problem::AUTO) return requested == v1::Problem::GPU ? v1::Device::GPU : v1::Device::CPU;
  return prospect(v1::Device::GPU).supply > 0 || std::ranges::any_of(slots_, is_gpu) ? v1::Device::GPU
                                                                                     : v1::Device::CPU;
}

int DevicePool::widest(v1::Device::Kind kind) const {
  int most = std::max(prospect(kind).supply, 1);
  for (const Slot& slot : slots_) {
    if (slot.device.kind() == kind) most = std::max(most, slot.devices_a_node());
  }
  return most;
}

std::vector<Offer> DevicePool::offers(v1::Device::Kind kind) const {
  std::map<int, const Slot*, std::greater<>> roomiest;  // by the count of devices
  if (const Prospect& more = prospect(kind); more.awaited)
    roomiest[std::max(more.supply * more.most_nodes, 1)] = &more.slot;
  for (const Slot& slot : slots_) {
    if (slot.device.kind() != kind) continue;
    const Slot*& best = roomiest[slot.devices_a_node()];
    if (best == nullptr || slot.device.memory_bytes() > best->device.memory_bytes()) best = &slot;
  }
  std::vector<Offer> all;
  for (const auto& [devices, slot] : roomiest) {
    if (all.empty() || slot->device.memory_bytes() > all.back().memory_bytes)
      all.push_back({devices, slot->device.memory_bytes(), slot});
  }
  return all;
}

Offer DevicePool::offer_for(v1::Device::Kind kind, const v1::Job& job) const {
  const std::vector<Offer> all = offers(kind);
  for (const Offer& offer : all) {
    if (need_on(offer, kind, job).memory_bytes <= offer.memory_bytes) return offer;
  }
  return all.empty() ? Offer() : all.front();
}

Need DevicePool::need_of(v1::Problem::Device requested, const v1::Job& job) const {
  const v1::Device::Kind kind = kind_for(requested);
  if (job.grading().stage() == v1::Grading::RUN && job.grading().gpus() > 1 && kind == v1::Device::GPU)
    return {job.memory_bytes(), std::min(job.grading().gpus(), widest(kind))};
  return job.has_spread() ? need_on(offer_for(kind, job), kind, job) : Need{job.memory_bytes()};
}

int DevicePool::count_busy_nodes(v1::Device::Kind kind) const {
  int nodes = 0;
  for (const Slot& slot : slots_)
    nodes += slot.device.kind() == kind && slot.job && slot.seat.nodes > 1 ? slot.seat.nodes : 0;
  return nodes;
}

bool DevicePool::has_tighter_fit(const Slot& slot, std::int64_t memory_bytes) const {
  return std::ranges::any_of(slots_, [&](const Slot& other) {
    return other.device.memory_bytes() < slot.device.memory_bytes() && other.device.memory_bytes() >= memory_bytes &&
           other.device.kind() == slot.device.kind() && other.seat.nodes == 1 && other.is_free();
  });
}

std::vector<const Slot*> DevicePool::unoccupied(v1::Device::Kind kind) const {
  std::vector<const Slot*> slots;
  for (const Slot& slot : slots_) {
    if (slot.device.kind() == kind && slot.takes_jobs() && !slot.user().job && !slot.overdue) slots.push_back(&slot);
  }
  std::ranges::sort(slots, {}, [](const Slot* slot) { return slot->device.memory_bytes(); });
  return slots;
}

std::vector<std::string> DevicePool::owners_running(v1::Device::Kind kind, bool for_each_device) const {
  std::vector<std::string> owners;
  for (const Slot& slot : slots_) {
    if (slot.device.kind() == kind && slot.job && slot.job->state() == v1::Job::RUNNING)
      owners.insert(owners.end(), for_each_device ? (slot.partners.size() + 1) * slot.seat.nodes : 1,
                    slot.job->owner());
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

int DevicePool::oldest_compute_capability() const {
  int oldest = 0;
  for (const Slot& slot : slots_) {
    if (const int own = slot.device.compute_capability(); own > 0 && (oldest == 0 || own < oldest)) oldest = own;
  }
  return oldest > 0 ? oldest : prospect(v1::Device::GPU).slot.device.compute_capability();
}

std::int64_t DevicePool::host_memory_bytes() const {
  const Prospect& awaited = prospect(v1::Device::CPU);
  if (awaited.awaited) return std::numeric_limits<std::int64_t>::max();
  std::map<std::string, std::int64_t> hosts;
  std::int64_t most = 0;
  for (const Slot& slot : slots_) {
    if (!is_gpu(slot)) most = std::max(most, hosts[slot.seat.host_id] += slot.device.memory_bytes());
  }
  return most;
}

void DevicePool::expect_placeable(v1::Problem::Device requested, const v1::Job& job) const {
  const v1::Device::Kind kind = kind_for(requested);
  const Slot* roomiest = job.has_spread() ? offer_for(kind, job).example : largest(kind);
  if (roomiest == nullptr) fail(Reason::kNoSuchDevice, "device: the server has no GPU: {}", survey_.no_gpu_reason());
  const Need need = need_of(requested, job);
  if (job.spread().ranks() > std::int64_t{need.devices} * spec::kMaxRanksADevice) {
    refuse("resources.ranks: {} would share {}, and the limit is {} on each", job.spread().ranks(),
           count_of(need.devices, v1::Device::Kind_Name(kind)), spec::kMaxRanksADevice);
  }
  const std::string share =
      job.has_spread() ? fmt::format(", as one of {} for {} ranks", need.devices, job.spread().ranks()) : "";
  spec::expect_room(job.problem(), need.memory_bytes, roomiest->device.memory_bytes(), roomiest->title() + share);
}

std::string DevicePool::note_for(const v1::Job& job) const {
  if (slots_.empty() && prospect(v1::Device::GPU).awaited) return "";  // it depends on who joins
  const v1::Problem::Device requested = job.grading().gpus() > 0 ? v1::Problem::AUTO : job.problem().device();
  if (kind_for(requested) == v1::Device::CPU)
    return requested == v1::Problem::AUTO ? "using the CPU, as the server has no GPU: " + survey_.no_gpu_reason() : "";
  if (job.grading().gpus() > widest(v1::Device::GPU)) return "using one GPU, as the server has no two of one model";
  const int most = job.has_spread() ? offer_for(v1::Device::GPU, job).devices : 1;
  if (job.spread().ranks() <= most) return "";
  return fmt::format("the {} ranks share {}, as the server has at most {} for such a job", job.spread().ranks(),
                     count_of(need_of(requested, job).devices, "GPU"), most);
}

std::pair<int, std::vector<std::string>> DevicePool::outlook(v1::Device::Kind kind, const Need& need,
                                                             const std::string& owner) const {
  int free_slots = 0;
  int fitting = 0;
  std::vector<std::string> causes;
  for (const Slot& slot : slots_) {
    if (slot.device.kind() != kind || slot.device.memory_bytes() < need.memory_bytes) continue;
    if (const int nodes = slot.nodes_for(need); nodes > slot.seat.nodes || (nodes == 1 && slot.seat.nodes > 1))
      continue;
    fitting += slot.seat.nodes;
    if (causes.size() > kMostCauses && slot.job) continue;
    if (std::string cause = slot.obstacle(owner); cause.empty()) {
      free_slots += slot.seat.nodes;
    } else if (causes.size() <= kMostCauses && std::ranges::count(causes, cause) == 0) {
      causes.push_back(std::move(cause));
    }
  }
  if (causes.size() > kMostCauses)
    causes = {fmt::format("{} devices that it fits are busy or out of use", fitting - free_slots)};
  if (const Prospect& more = prospect(kind); more.awaited && (more.supply > 0 || fitting == 0))
    causes.push_back(more.slot.drain_reason ? more.slot.obstacle(owner) : more.outlook);
  std::erase(causes, "");
  return {free_slots, causes};
}

}  // namespace sim
