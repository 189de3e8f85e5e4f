#include "server/slurm/allocator.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <condition_variable>

#include "kernels/core/parse_number.h"
#include "kernels/core/portable.h"
#include "kernels/core/process.h"
#include "kernels/core/text.h"
#include "kernels/core/version.h"
#include "proto/tls/token.h"

namespace sim::slurm {
namespace {

constexpr std::chrono::milliseconds kStepPeriod{200};
constexpr double kSoonSeconds = 3;
constexpr double kWarySeconds = 600;
constexpr char kBeforeNodes = 'x';  // at the end of the name of an allocation that has several

std::string short_hash(const std::string& text, std::size_t digits) { return tls::hash_token(text).substr(0, digits); }

template <class Call>
auto unlocked(std::unique_lock<std::mutex>& lock, const Call& call) {
  const std::unique_ptr<std::unique_lock<std::mutex>, void (*)(std::unique_lock<std::mutex>*)> relock(
      &lock, [](std::unique_lock<std::mutex>* same) { same->lock(); });
  lock.unlock();
  return call();
}

// An sbatch that tries again by itself can make two jobs of one name.
const Listing* listing_of(const v1::Allocation& allocation, const std::vector<Listing>& listings) {
  const Listing* best = nullptr;
  for (const Listing& job : listings) {
    if (job.name != allocation.name() || (!allocation.slurm_id().empty() && job.id != allocation.slurm_id())) continue;
    if (best == nullptr || best->is_over() || job.state == "RUNNING") best = &job;
  }
  return best;
}

}  // namespace

Allocator::Allocator(const Settings& settings, Database& database, WorkerTokens& tokens, Hosts& hosts, JobQueue& queue)
    : settings_(settings),
      database_(database),
      tokens_(tokens),
      hosts_(hosts),
      queue_(queue),
      poll_seconds_(settings.slurm.empty() ? kUsualPollSeconds : HUGE_VAL),
      deadline_{settings.slurm.empty() ? kUsualCommandSeconds : 0} {
  for (const SlurmSettings& own : settings.slurm) {
    sections_.emplace_back(settings, own);
    poll_seconds_ = std::min(poll_seconds_, own.poll_seconds);
    deadline_.seconds = std::max(deadline_.seconds, own.command_seconds);
  }
}

std::jthread Allocator::start() {
  const std::scoped_lock starting(mutex_);
  restore();
  if (sections_.empty() && outdated_.empty()) return {};
  return std::jthread([this](const std::stop_token& stop) {
    deadline_.stop = stop;
    std::string last_failure;
    std::condition_variable_any pause;
    for (Lock lock(mutex_); !stop.stop_requested(); pause.wait_for(lock, stop, kStepPeriod, [] { return false; })) {
      try {
        step(lock);
      } catch (const std::exception& exception) {
        if (std::exchange(last_failure, exception.what()) != exception.what())
          spdlog::error("cannot keep track of Slurm's allocations: {}", printable(exception.what()));
      }
    }
  });
}

google::protobuf::RepeatedPtrField<v1::SlurmStatus> Allocator::status() const {
  google::protobuf::RepeatedPtrField<v1::SlurmStatus> all;
  const std::scoped_lock lock(mutex_);
  for (const Section& section : sections_) {
    v1::SlurmStatus& status = *all.Add() = section.status();
    status.set_billed_user(billed_user_);
    status.set_command_problem(command_problem_);
  }
  return all;
}

bool Allocator::has_allocations() const {
  const std::scoped_lock lock(mutex_);
  return follows_any();
}

void Allocator::resume() {
  const std::scoped_lock lock(mutex_);
  for (Section& section : sections_) section.back_off.succeed(BackOff::Stage::kNode);
  next_look_ = 0;
}

void Allocator::restore() {
  const std::string address = hosts_.address();
  billed_user_ = as_utf8(user_name());
  prefix_ = fmt::format("simserve-{}-", short_hash(address + fs::canonical(settings_.data).string(), 8));
  for (Section& section : sections_) {
    section.job.server = address;
    section.terms = short_hash(fmt::format("{} {} {} {}", version(), tokens_.fingerprint(),
                                           fmt::join(section.job.options(), " "), section.job.script("")),
                               32);
    wary_until_ = kWarySeconds;
    spdlog::info("Slurm bills every user's jobs to {}{}; its workers dial {}", billed_user_,
                 section.settings.account.empty() ? "" : ", on the account " + section.settings.account, address);
  }
  std::vector<std::pair<std::string, std::string>> stored;
  database_.run("SELECT name, terms FROM allocations ORDER BY sequence", {},
                [&](const Database::Row& row) { stored.emplace_back(row.bytes(0), row.bytes(1)); });
  for (const auto& [name, terms] : stored) {
    const auto section = std::ranges::find(sections_, terms, &Section::terms);
    if (section == sections_.end() || !tokens_.find(name)) {
      outdated_.push_back(name);
      continue;
    }
    Allocation& allocation = section->allocations.emplace_back();
    allocation.inherited = true;
    allocation.shown.set_name(name);
    allocation.shown.set_nodes(parse_number<int>(name.substr(name.rfind(kBeforeNodes) + 1)).value_or(1));
    allocation.become(v1::Allocation::SUBMITTING);
  }
}

void Allocator::step(Lock& lock) {
  for (const std::string& name : outdated_) hosts_.revoke(name);
  if (is_time_to_look()) look(lock);
  for (Section& section : sections_) {
    for (Allocation& allocation : section.allocations) follow_host(section, allocation);
    weigh_demand(section);
    if (const int nodes = section.next_request(); nodes > 0) ask(section, nodes, lock);
    for (const auto& [kind, supply] : section.supplies) queue_.set_outlook(kind, section.outlook(command_problem_));
  }
}

void Allocator::follow_host(Section& section, Allocation& allocation) {
  if (allocation.is(v1::Allocation::ENDING)) return;
  const Standing standing = hosts_.standing_of(allocation.shown.name());
  if (standing.node.empty()) {
    const double patience = settings_.patience.stall_seconds;
    if (!allocation.is(v1::Allocation::STARTING) || allocation.in_state.seconds() < patience) return;
    allocation.trouble = fmt::format("brought no worker within {:g} s", patience);
    end(allocation);
    return;
  }
  if (allocation.is_coming()) {
    allocation.become(v1::Allocation::JOINED);
    allocation.shown.set_node(standing.node);
    allocation.shown.clear_expected_start();
    for (const v1::Device& device : standing.devices) queue_.expect_more_like(device);
    weigh_demand(section);
  }
  if (standing.has_worked && !std::exchange(allocation.has_worked, true)) {
    allocation.on_trial = false;
    section.back_off.succeed(BackOff::Stage::kNode);
  }
  if (standing.departure.empty()) return;
  // To have been idle is no fault, unless jobs were waiting all along.
  allocation.on_trial = allocation.on_trial && section.has_use_for(allocation);
  allocation.trouble =
      "ran no job: its worker " + (standing.last_exit.empty() ? standing.departure : standing.last_exit);
  end(allocation);
}

void Allocator::weigh_demand(Section& section) {
  section.wanted.clear();
  int single_nodes = 0;
  for (const auto& [kind, supply] : section.supplies) {
    for (const int nodes : queue_.shortage_of_nodes(kind)) section.wanted.push_back(nodes);
    const int devices = queue_.shortage(kind, supply.devices * section.settings.most_allocations);
    single_nodes = std::max(single_nodes, divide_up(devices, supply.devices));
  }
  section.wanted.insert(section.wanted.end(), single_nodes, 1);
  const std::vector<Allocation*> needless = section.balance().needless;
  // A place in Slurm's queue is worth keeping for a while, as more jobs may come.
  if (needless.empty()) {
    section.surplus.reset();
  } else if (!section.surplus) {
    section.surplus.emplace();
  }
  if (!section.surplus || section.surplus->seconds() < section.settings.idle_seconds) return;
  for (Allocation* allocation : needless) {
    if (!allocation->is(v1::Allocation::PENDING)) continue;
    allocation->on_trial = false;
    end(*allocation);
  }
}

void Allocator::ask(Section& section, int nodes, Lock& lock) {
  const std::string name = prefix_ + tls::random_hex(4) + (nodes > 1 ? kBeforeNodes + std::to_string(nodes) : "");
  database_.transaction(
      [&] { database_.run("INSERT INTO allocations (name, terms) VALUES (?, ?)", {name, section.terms}); });
  Allocation& allocation = section.allocations.emplace_back();
  allocation.shown.set_name(name);
  allocation.shown.set_nodes(nodes);
  allocation.become(v1::Allocation::SUBMITTING);
  allocation.round = section.back_off.round();
  std::vector<std::string> options = section.job.options(nodes);
  options.push_back("--job-name=" + name);
  try {
    const std::string script = section.job.script(tokens_.add({name, std::int64_t{60} * section.settings.minutes}));
    allocation.shown.set_slurm_id(unlocked(lock, [&] { return submit(options, script, deadline_); }));
    allocation.become(v1::Allocation::PENDING);
    allocation.on_trial = true;
    section.back_off.succeed(BackOff::Stage::kSubmission);
    spdlog::info("asked Slurm for {}, named {}", allocation.title(), name);
  } catch (const Error& error) {
    if (deadline_.stop.stop_requested()) return;  // the next daemon looks for it
    wary_until_ = clock_.seconds() + kWarySeconds;
    section.note_failure(allocation, BackOff::Stage::kSubmission, error.what());
  }
  look_soon();
}

bool Allocator::follows_any() const {
  return !outdated_.empty() ||
         std::ranges::any_of(sections_, [](const auto& each) { return !each.allocations.empty(); });
}

bool Allocator::is_time_to_look() const {
  const double now = clock_.seconds();
  return now >= next_look_ && (now < wary_until_ || !command_problem_.empty() || follows_any());
}

void Allocator::look(Lock& lock) {
  std::vector<Listing> listings;
  try {
    listings = unlocked(lock, [&] { return list_jobs(deadline_); });
  } catch (const Error& error) {
    next_look_ = clock_.seconds() + poll_seconds_;
    note_command_problem(error.what());
    for (Section& section : sections_) cancel_unseen(section, lock);
    return;
  }
  next_look_ = clock_.seconds() + poll_seconds_;
  for (Section& section : sections_) {
    for (auto each = section.allocations.begin(); each != section.allocations.end();) {
      follow_host(section, *each);
      const bool stays = follow_listing(section, *each, listing_of(each->shown, listings));
      each = stays ? std::next(each) : section.allocations.erase(each);
    }
  }
  cancel_unwanted(listings, lock);
}

// Returns whether Slurm may still have it.
bool Allocator::follow_listing(Section& section, Allocation& allocation, const Listing* listing) {
  v1::Allocation& shown = allocation.shown;
  if (listing != nullptr) {
    if (shown.slurm_id().empty()) spdlog::info("found {} as Slurm's job {}", allocation.title(), listing->id);
    if (allocation.is(v1::Allocation::SUBMITTING)) {
      section.back_off.succeed(BackOff::Stage::kSubmission);
      allocation.round = section.back_off.round();
      allocation.on_trial = !allocation.inherited;
    }
    shown.set_slurm_id(listing->id);
    shown.set_slurm_state(listing->state);
    shown.set_reason(listing->reason);
    if (shown.node().empty()) shown.set_node(listing->node);
  }
  if (allocation.is(v1::Allocation::JOINED)) return true;  // its host knows better than Slurm
  if (listing == nullptr || listing->is_over()) {
    forget(shown.name());
    section.judge_end(allocation, listing);
    return false;
  }
  if (allocation.is_coming())
    allocation.become(listing->state == "RUNNING" ? v1::Allocation::STARTING : v1::Allocation::PENDING);
  shown.set_expected_start(allocation.is(v1::Allocation::PENDING) ? listing->start : "");
  return true;
}

// Those that are ending, those of an earlier config, and those with this daemon's mark that it does not know.
void Allocator::cancel_unwanted(const std::vector<Listing>& listings, Lock& lock) {
  std::map<std::string, Allocation*> by_id;
  for (Section& section : sections_) {
    for (Allocation& allocation : section.allocations) by_id[allocation.shown.slurm_id()] = &allocation;
  }
  std::vector<std::string> ids;
  std::vector<std::string> gone = outdated_;
  for (const Listing& job : listings) {
    if (job.is_over()) continue;
    if (const auto known = by_id.find(job.id); known != by_id.end()) {
      if (!known->second->is(v1::Allocation::ENDING)) continue;
      if (!std::exchange(known->second->cancelled, true)) look_soon();
    } else if (std::erase(gone, job.name) == 0 && !job.name.starts_with(prefix_)) {
      continue;
    }
    ids.push_back(job.id);
  }
  for (const std::string& name : gone) forget(name);
  try {
    if (!ids.empty()) spdlog::info("cancelling Slurm's job {}", fmt::join(ids, ", "));
    if (!ids.empty()) unlocked(lock, [&] { cancel(ids, deadline_); });
    note_command_problem("");
  } catch (const Error& error) {
    note_command_problem(error.what());
  }
}

// While squeue fails. One that outlives this is found by its mark.
void Allocator::cancel_unseen(Section& section, Lock& lock) try {
  for (auto each = section.allocations.begin(); each != section.allocations.end();) {
    if (!each->is(v1::Allocation::ENDING) || each->shown.slurm_id().empty()) {
      ++each;
      continue;
    }
    unlocked(lock, [&] { cancel({each->shown.slurm_id()}, deadline_); });
    forget(each->shown.name());
    section.judge_end(*each, nullptr);
    each = section.allocations.erase(each);
  }
} catch (const Error& error) {
  spdlog::debug("{}", printable(on_one_line(error.what())));  // Slurm's silence is shown already
}

void Allocator::end(Allocation& allocation) {
  hosts_.revoke(allocation.shown.name());
  allocation.become(v1::Allocation::ENDING);
  look_soon();
}

void Allocator::forget(const std::string& name) {
  hosts_.revoke(name);
  database_.transaction([&] { database_.run("DELETE FROM allocations WHERE name = ?", {name}); });
  std::erase(outdated_, name);
}

void Allocator::note_command_problem(const std::string& problem) {
  if (deadline_.stop.stop_requested() || std::exchange(command_problem_, problem) == problem) return;
  if (!problem.empty()) spdlog::warn("{}", printable(on_one_line(problem)));
}

void Allocator::look_soon() { next_look_ = std::min(next_look_, clock_.seconds() + kSoonSeconds); }

}  // namespace sim::slurm
