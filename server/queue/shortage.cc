// The part of Scheduler that deals with the devices that Slurm could give.

#include <algorithm>

#include "server/queue/scheduler.h"

namespace sim {
namespace {

// Takes out the devices that would run such a job, if one host has them all.
bool take_together(std::vector<const Slot*>& spare, const Need& need) {
  for (const Slot* slot : spare) {
    if (!slot->suits(need)) continue;
    std::vector<const Slot*> together = {slot};
    for (const Slot* twin : slot->twins) {
      if (std::ssize(together) <= slot->partners_for(need) && std::ranges::count(spare, twin) > 0)
        together.push_back(twin);
    }
    if (std::ssize(together) <= slot->partners_for(need)) continue;
    std::erase_if(spare, [&](const Slot* each) { return std::ranges::count(together, each) > 0; });
    return true;
  }
  return false;
}

}  // namespace

int Scheduler::shortage(v1::Device::Kind kind, int most) const {
  const Prospect& prospect = pool_.prospect(kind);
  if (prospect.slot.drain_reason) return 0;
  std::vector<const Slot*> spare = pool_.unoccupied(kind);
  int lacking = 0;
  const auto place = [&](const Lane::Entry& job) {
    if (!take_together(spare, job.need) && prospect.nodes_for(job.need) == 1) lacking += job.need.devices;
    return lacking < most;
  };
  for (const auto& [owner, user] : lines_.at(kind).users) {
    if (lacking < most && has_room_for_next(owner, user.lane, prospect.slot.device.memory_bytes()))
      user.lane.for_each(place);
  }
  return lacking;
}

std::vector<int> Scheduler::shortage_of_nodes(v1::Device::Kind kind) const {
  const Prospect& prospect = pool_.prospect(kind);
  if (prospect.slot.drain_reason) return {};
  std::vector<const Slot*> spare = pool_.unoccupied(kind);
  std::vector<int> lacking;
  int left = prospect.most_nodes;
  const auto place = [&](const Lane::Entry& job) {
    const int nodes = prospect.nodes_for(job.need);
    if (nodes > 1 && !take_together(spare, job.need)) {
      left -= nodes;
      if (left >= 0) lacking.push_back(nodes);
    }
    return left > 1;
  };
  const Line& line = lines_.at(kind);
  for (const std::string& owner : in_turn(line)) {
    const Lane& lane = line.users.at(owner).lane;
    if (left > 1 && lane.may_span_nodes() && has_room_for_next(owner, lane, prospect.slot.device.memory_bytes()))
      lane.for_each(place);
  }
  return lacking;
}

// Whether the slot's allocation is too small for the first job that needs several nodes, and leaves it too few. It then
// stands idle and ends, or smaller jobs could keep it for ever.
bool Scheduler::stands_in_the_way(const Slot& slot) const {
  if (slot.seat.nodes == 1) return false;
  const v1::Device::Kind kind = slot.device.kind();
  const Prospect& prospect = pool_.prospect(kind);
  const Line& line = lines_.at(kind);
  for (const std::string& owner : in_turn(line)) {
    const Lane& lane = line.users.at(owner).lane;
    const Lane::Entry* job = lane.first_that([&](const Need& need) { return prospect.nodes_for(need) > 1; });
    if (job == nullptr || !has_room_for_next(owner, lane, prospect.slot.device.memory_bytes())) continue;
    const int nodes = prospect.nodes_for(job->need);
    return nodes > slot.seat.nodes && pool_.count_busy_nodes(kind) + slot.seat.nodes + nodes > prospect.most_nodes;
  }
  return false;
}

bool Scheduler::has_room_for_next(const std::string& owner, const Lane& lane, std::int64_t memory_bytes) const {
  const Lane::Entry* next = lane.first_that([=](const Need& need) { return need.memory_bytes <= memory_bytes; });
  return next != nullptr && rules_.lack_of_disk(owner, next->result_bytes).empty() &&
         rules_.lack_of_quota(owner, next->result_bytes).empty();
}

}  // namespace sim
