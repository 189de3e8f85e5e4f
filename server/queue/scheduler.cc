#include "server/queue/scheduler.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "kernels/core/text.h"
#include "server/access/caller.h"
#include "server/queue/job_log.h"

namespace sim {

Scheduler::Scheduler(const DevicePool& pool, QueueRules rules) : pool_(pool), rules_(std::move(rules)) {
  for (const v1::Device::Kind kind : {v1::Device::GPU, v1::Device::CPU})
    lines_.emplace(kind, Line{FairShare(rules_.fair_share_seconds)});
}

void Scheduler::follow(const v1::Job& job) {
  charge_time();
  Line& line = lines_.at(pool_.kind_for(device_wanted_by(job)));
  UserJobs& user = line.users[job.owner()];
  if (const auto known = queued_.extract(job.id())) {
    if (const std::optional<Lane::Place>& place = known.mapped().place) user.lane.remove(*place);
    --user.count;
    if (job.state() == v1::Job::RUNNING) line.share.note_start(job.owner());
  }
  if (job.state() == v1::Job::QUEUED) {
    queued_[job.id()] = {device_wanted_by(job),
                         job.waits_for().empty()
                             ? std::optional(user.lane.add(job, pool_.need_of(device_wanted_by(job), job)))
                             : std::nullopt};
    ++user.count;
  }
  if (user.count == 0) line.users.erase(job.owner());
}

void Scheduler::forget_jobs() {
  charge_time();
  queued_.clear();
  for (auto& [kind, line] : lines_) line.users.clear();
}

Scheduler::Choice Scheduler::choose(Slot& slot) {
  charge_time();
  Line& line = lines_.at(slot.device.kind());
  Choice choice;
  if (!slot.takes_jobs() || slot.borrower() != nullptr || stands_in_the_way(slot)) return choice;
  for (const std::string& owner : in_turn(line)) {
    UserJobs& user = line.users.at(owner);
    const Lane::Entry* job = user.lane.first_that(std::bind_front(&Slot::suits, &slot));
    if (job == nullptr) continue;
    std::string lack = rules_.lack_of_disk(owner, job->result_bytes);
    if (!lack.empty()) slot.held_back = lack;
    if (lack.empty()) lack = rules_.lack_of_quota(owner, job->result_bytes);
    if (!std::exchange(user.lacks_room, !lack.empty()) && user.lacks_room)
      log_job(spdlog::level::warn, job->id, owner, "waits: " + lack);
    choice.look_again = choice.look_again || user.lacks_room;
    if (user.lacks_room) continue;
    slot.held_back.clear();
    // For a job that takes several, a free device stands idle until enough twins are free too. Otherwise, other jobs
    // could take turns for ever.
    const Need& need = job->need;
    if (need.devices > 1) choice.partners = slot.free_twins();
    if (need.devices > 1 ? std::ssize(choice.partners) >= slot.partners_for(need)
                         : !pool_.has_tighter_fit(slot, need.memory_bytes))
      choice.job_id = job->id;
    choice.partners.resize(slot.partners_for(need));
    choice.nodes = slot.nodes_for(need);
    break;
  }
  return choice;
}

void Scheduler::expect_room(const std::string& owner, std::int64_t jobs) const {
  std::int64_t own = 0;
  for (const auto& [kind, line] : lines_) own += line.users.contains(owner) ? line.users.at(owner).count : 0;
  const std::int64_t most = part_of_limit(owner, rules_.most_queued, count_queued() - own);
  if (own + jobs <= most) return;
  fail(Reason::kServerFull,
       "with {} more, you would be past your {} of the server's limit of {} queued jobs; submit again once some have "
       "run",
       jobs, std::max<std::int64_t>(most, 0), rules_.most_queued);
}

std::string Scheduler::waiting_reason(const v1::Job& job) const {
  const Queued& queued = queued_.at(job.id());
  if (!queued.place) return fmt::format("it needs the result of job {}", fmt::join(job.waits_for(), " and job "));
  try {
    pool_.expect_placeable(queued.requested, job);
  } catch (const Error& error) {
    return error.what();  // the daemon has restarted with other devices
  }
  if (std::string lack = rules_.lack_of_quota(job.owner(), job.result_bytes()); !lack.empty()) return lack;
  const v1::Device::Kind kind = pool_.kind_for(queued.requested);
  if (std::string lack = pool_.prospect(kind).supply > 0 ? rules_.lack_of_disk(job.owner(), job.result_bytes()) : "";
      !lack.empty())
    return lack;  // for which no allocation is asked for, and so no worker can tell
  const Line& line = lines_.at(kind);
  const int ahead = line.users.at(job.owner()).lane.count_ahead(*queued.place);
  const Need need = pool_.need_of(queued.requested, job);
  auto [free_slots, causes] = pool_.outlook(kind, need, job.owner());
  if (ahead + need.devices <= free_slots) {
    const auto is_too_wide = [free = free_slots](const Need& other) { return other.devices > free; };
    const bool kept = std::ranges::any_of(
        line.users, [&](const auto& entry) { return entry.second.lane.first_that(is_too_wide) != nullptr; });
    return kept ? "the free devices are kept for a job that needs more of them" : "";
  }
  if (need.devices > 1)
    causes.insert(causes.begin(),
                  fmt::format("it needs {} {}s of one model", need.devices, v1::Device::Kind_Name(kind)));
  if (std::string queue = describe_queue(line, job.owner(), ahead); !queue.empty()) causes.push_back(std::move(queue));
  return fmt::to_string(fmt::join(causes, "; "));
}

std::vector<v1::UserQueue> Scheduler::queues() {
  charge_time();
  std::vector<v1::UserQueue> all;
  for (const v1::Device::Kind kind : {v1::Device::GPU, v1::Device::CPU}) {
    const Line& line = lines_.at(kind);
    const std::vector<std::string> running = pool_.owners_running(kind);
    std::vector<std::string> owners = in_turn(line);
    for (const std::string& owner : std::set(running.begin(), running.end())) {
      if (!line.users.contains(owner)) owners.push_back(owner);
    }
    for (const std::string& owner : owners) {
      v1::UserQueue& queue = all.emplace_back();
      queue.set_kind(kind);
      queue.set_owner(owner);
      queue.set_running(static_cast<int>(std::ranges::count(running, owner)));
      if (!line.users.contains(owner)) continue;
      queue.set_queued(line.users.at(owner).count);
      if (const Lane::Entry* next = line.users.at(owner).lane.first_that([](const Need& /*need*/) { return true; }))
        queue.set_next_job_id(next->id);
    }
  }
  return all;
}

void Scheduler::charge_time() {
  const double seconds = uncharged_.lap();
  for (auto& [kind, line] : lines_) {
    std::set<std::string> waiting;
    for (const auto& [owner, user] : line.users) {
      if (!user.lane.empty() && !user.lacks_room) waiting.insert(owner);
    }
    line.share.advance(seconds, pool_.owners_running(kind, /*for_each_device=*/true), waiting);
  }
}

std::vector<std::string> Scheduler::in_turn(const Line& line) {
  std::vector<std::string> owners;
  owners.reserve(line.users.size());
  for (const auto& entry : line.users) owners.push_back(entry.first);
  std::ranges::sort(owners, {}, [&](const std::string& owner) {
    return std::pair(line.share.rank_of(owner), line.users.at(owner).lane.waiting_since());
  });
  return owners;
}

std::string Scheduler::describe_queue(const Line& line, const std::string& owner, int ahead) {
  const auto others = std::ranges::count_if(
      line.users, [&](const auto& entry) { return entry.first != owner && !entry.second.lane.empty(); });
  std::string turns = others == 0 ? "" : fmt::format("you take turns with {}", count_of(others, "other user"));
  if (ahead == 0) return turns;
  return fmt::format("{}{} {} ahead in your queue{}{}", ahead == Lane::kMostCountedAhead ? "at least " : "",
                     count_of(ahead, "job"), ahead == 1 ? "is" : "are", turns.empty() ? "" : ", and ", turns);
}

}  // namespace sim
