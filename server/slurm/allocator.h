#pragma once

#include <list>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "server/remote/hosts.h"
#include "server/slurm/commands.h"
#include "server/slurm/section.h"

namespace sim::slurm {

/// Asks Slurm for allocations while jobs wait, follows each to its end, and cancels those that should not be there.
/// An allocation is on disk before Slurm hears of it, and outlives the daemon, whose successor takes it over.
/// Any thread may use it.
class Allocator {
 public:
  Allocator(const Settings& settings, Database& database, WorkerTokens& tokens, Hosts& hosts, JobQueue& queue);

  /// Once the hosts have their address. It works until the thread is destroyed.
  [[nodiscard]] std::jthread start();

  [[nodiscard]] google::protobuf::RepeatedPtrField<v1::SlurmStatus> status() const;
  [[nodiscard]] bool has_allocations() const;
  /// Forgets the failures.
  void resume();

 private:
  using Lock = std::unique_lock<std::mutex>;

  // These need mutex_, and those that take it let go of it while Slurm's programs run.
  void restore();
  void step(Lock& lock);
  void follow_host(Section& section, Allocation& allocation);
  void weigh_demand(Section& section);
  void ask(Section& section, int nodes, Lock& lock);
  [[nodiscard]] bool follows_any() const;
  [[nodiscard]] bool is_time_to_look() const;
  void look(Lock& lock);
  [[nodiscard]] bool follow_listing(Section& section, Allocation& allocation, const Listing* listing);
  void cancel_unwanted(const std::vector<Listing>& listings, Lock& lock);
  void cancel_unseen(Section& section, Lock& lock);
  void end(Allocation& allocation);
  void forget(const std::string& name);
  void note_command_problem(const std::string& problem);
  void look_soon();

  const Settings& settings_;
  Database& database_;
  WorkerTokens& tokens_;
  Hosts& hosts_;
  JobQueue& queue_;
  double poll_seconds_;
  Deadline deadline_;
  std::string prefix_;        // of the names of this daemon's allocations
  mutable std::mutex mutex_;  // guards all below
  std::string billed_user_;
  std::list<Section> sections_;
  std::vector<std::string> outdated_;  // allocations of an earlier config
  Stopwatch clock_;
  double next_look_ = 0;
  double wary_until_ = 0;  // an sbatch that was cut off may still make a job
  std::string command_problem_;
};

}  // namespace sim::slurm
