#include "server/slurm/section.h"

#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "kernels/core/text.h"

namespace sim::slurm {
namespace {

constexpr std::size_t kMostCauseBytes = 1200;

Supplies supplies_by(const Settings& all, const SlurmSettings& own) {
  Supplies supplies;
  if (own.gpus > 0) supplies[v1::Device::GPU] = {own.gpus, own.compute_capability, own.most_nodes};
  if (own.gpus == 0 || (all.slurm.size() == 1 && !all.local_workers))
    supplies[v1::Device::CPU] = {1, 0, own.most_nodes};
  return supplies;
}

std::string describe_wait(const v1::Allocation& pending) {
  return fmt::format("Slurm's allocation {} is pending{}{}", pending.slurm_id(),
                     pending.reason().empty() ? "" : " (" + pending.reason() + ")",
                     pending.expected_start().empty() ? "" : ", and may start at " + pending.expected_start());
}

}  // namespace

void Allocation::become(v1::Allocation::State state) {
  if (!is(state)) in_state.restart();
  shown.set_state(state);
}

std::string Allocation::title() const {
  return fmt::format("allocation {}{}{}", shown.slurm_id().empty() ? shown.name() : shown.slurm_id(),
                     shown.node().empty() ? "" : " on ", shown.node());
}

Section::Section(const Settings& all, const SlurmSettings& own)
    : settings(own),
      supplies(supplies_by(all, own)),
      job{own, "", supplies.contains(v1::Device::CPU), all.stop_seconds},
      back_off(own.retry_seconds) {}

Section::Balance Section::balance() {
  Balance balance;
  for (Allocation& allocation : allocations) {
    if (allocation.is_coming()) balance.needless.push_back(&allocation);
  }
  for (const int nodes : wanted) {
    const auto serving =
        std::ranges::find_if(balance.needless, [=](const Allocation* each) { return each->serves(nodes); });
    if (serving == balance.needless.end()) {
      balance.lacking.push_back(nodes);
    } else {
      balance.needless.erase(serving);
    }
  }
  return balance;
}

bool Section::has_use_for(const Allocation& allocation) const {
  return std::ranges::any_of(wanted, [&](int nodes) { return allocation.serves(nodes); });
}

bool Section::has_room_for(int nodes) const {
  int taken = 0;
  for (const Allocation& each : allocations) taken += (each.shown.nodes() > 1) == (nodes > 1) ? each.shown.nodes() : 0;
  return taken + nodes <= (nodes > 1 ? settings.most_nodes : settings.most_allocations);
}

int Section::next_request() {
  // An sbatch that failed may have made its job, and one that ended on trial is a failure that is not counted yet.
  const bool in_doubt = std::ranges::any_of(allocations, [](const Allocation& each) {
    return each.is(v1::Allocation::SUBMITTING) || (each.is(v1::Allocation::ENDING) && each.on_trial);
  });
  const bool probing = back_off.failures() > 0 && std::ranges::any_of(allocations, &Allocation::on_trial);
  if (in_doubt || probing || back_off.is_waiting()) return 0;
  // Of those with several nodes, none overtakes the first.
  const std::vector<int> lacking = balance().lacking;
  const auto several = std::ranges::find_if(lacking, [](int nodes) { return nodes > 1; });
  if (several != lacking.end() && has_room_for(*several)) return *several;
  return std::ranges::count(lacking, 1) > 0 && has_room_for(1) ? 1 : 0;
}

void Section::judge_end(const Allocation& allocation, const Listing* listing) {
  if (!allocation.on_trial) {
    if (!allocation.shown.slurm_id().empty()) spdlog::info("{} has ended", allocation.title());
    if (allocation.has_worked) back_off.succeed(BackOff::Stage::kSubmission);  // a site's limit may have room again
    return;
  }
  std::string cause =
      allocation.title() + " " + (allocation.trouble.empty() ? "ended before its worker joined" : allocation.trouble);
  if (listing != nullptr && !allocation.cancelled)
    cause += fmt::format(" ({}{}{})", listing->state, listing->reason.empty() ? "" : ", ", listing->reason);
  if (const std::string errors = listing == nullptr ? "" : errors_in(listing->comment); !errors.empty())
    cause += ":\n" + errors;
  note_failure(allocation, BackOff::Stage::kNode, cause);
}

void Section::note_failure(const Allocation& allocation, BackOff::Stage stage, const std::string& cause) {
  back_off.fail(allocation.round, stage, cause);
  spdlog::log(back_off.is_paused() ? spdlog::level::err : spdlog::level::warn, "{}{}", printable(on_one_line(cause)),
              back_off.is_paused() ? "; asking Slurm is paused for an hour, or until `simctl slurm resume`" : "");
}

std::string Section::outlook(const std::string& command_problem) const {
  for (const v1::Allocation::State state : {v1::Allocation::STARTING, v1::Allocation::PENDING}) {
    const auto first = std::ranges::find_if(allocations, [&](const Allocation& each) { return each.is(state); });
    if (first == allocations.end()) continue;
    return state == v1::Allocation::PENDING ? describe_wait(first->shown)
                                            : "Slurm's " + first->title() + " is starting";
  }
  if (back_off.failures() > 0) {
    return fmt::format("{} {}: {}",
                       back_off.is_paused() ? "asking Slurm is paused after" : "Slurm is asked again after",
                       count_of(back_off.failures(), "failure"), on_one_line(back_off.last_failure()));
  }
  if (!command_problem.empty()) return "Slurm does not answer: " + on_one_line(command_problem);
  const int nodes = wanted.empty() ? 1 : wanted.front();
  if (has_room_for(nodes)) return "Slurm is being asked for an allocation";
  if (nodes > 1)
    return fmt::format("the server is at its limit of {} nodes from Slurm for jobs that span them",
                       settings.most_nodes);
  return fmt::format("the server is at its limit of {} from Slurm", count_of(settings.most_allocations, "allocation"));
}

v1::SlurmStatus Section::status() const {
  v1::SlurmStatus status;
  status.set_partition(settings.partition);
  status.set_account(settings.account);
  status.set_gpus(settings.gpus);
  status.set_most_allocations(settings.most_allocations);
  status.set_most_nodes(settings.most_nodes);
  for (const Allocation& allocation : allocations) *status.add_allocations() = allocation.shown;
  status.set_failures(back_off.failures());
  status.set_last_failure(back_off.last_failure());
  status.set_paused(back_off.is_paused());
  if (back_off.is_waiting()) {
    *status.mutable_retry_time() = google::protobuf::util::TimeUtil::MillisecondsToTimestamp(
        std::chrono::duration_cast<std::chrono::milliseconds>(back_off.retry_time().time_since_epoch()).count());
  }
  return status;
}

std::string on_one_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return shorten(text, kMostCauseBytes);
}

Supplies supplies_of(const Settings& settings) {
  Supplies supplies;
  for (const SlurmSettings& section : settings.slurm) supplies.merge(supplies_by(settings, section));
  return supplies;
}

}  // namespace sim::slurm
