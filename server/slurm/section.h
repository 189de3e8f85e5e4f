#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/stopwatch.h"
#include "server/config/settings.h"
#include "server/queue/device_pool.h"
#include "server/slurm/back_off.h"
#include "server/slurm/batch_script.h"
#include "server/slurm/commands.h"
#include "sim/v1/slurm.pb.h"

namespace sim::slurm {

/// An allocation, from before sbatch is called until Slurm is done with it.
struct Allocation {
  v1::Allocation shown;
  Stopwatch in_state{};
  std::int64_t round = 0;  ///< BackOff's, when it was asked for
  bool on_trial = false;   ///< it is a failure if it ends now
  bool inherited = false;  ///< from an earlier daemon, which may have seen it work
  bool has_worked = false;
  bool cancelled = false;
  std::string trouble{};  ///< completes "allocation 12 on n1 ...", if the daemon knows why it ends

  [[nodiscard]] bool is(v1::Allocation::State state) const { return shown.state() == state; }
  /// Its workers are still to join.
  [[nodiscard]] bool is_coming() const { return !is(v1::Allocation::JOINED) && !is(v1::Allocation::ENDING); }
  /// One of several nodes serves only jobs that need several.
  [[nodiscard]] bool serves(int nodes) const { return nodes == 1 ? shown.nodes() == 1 : nodes <= shown.nodes(); }
  void become(v1::Allocation::State state);
  /// "allocation 12 on n1".
  [[nodiscard]] std::string title() const;
};

/// A `slurm` section of the config, and its allocations.
struct Section {
  Section(const Settings& all, const SlurmSettings& own);

  const SlurmSettings& settings;
  Supplies supplies;  ///< for the kinds of job that it is asked for
  BatchJob job;
  std::string terms;  ///< a hash of all that an allocation is given, but for its name and token
  BackOff back_off;
  std::list<Allocation> allocations;
  std::vector<int> wanted;           ///< the nodes of each allocation, beyond those that have joined
  std::optional<Stopwatch> surplus;  ///< since more have been coming than are wanted

  struct Balance {
    std::vector<int> lacking;           ///< of `wanted`
    std::vector<Allocation*> needless;  ///< of those that are coming, with the newest last
  };
  [[nodiscard]] Balance balance();
  /// Whether it would serve any that is wanted.
  [[nodiscard]] bool has_use_for(const Allocation& allocation) const;
  /// The nodes of the allocation to ask for now, or 0.
  [[nodiscard]] int next_request();
  /// Once Slurm is done with it. There is no listing if Slurm has forgotten it.
  void judge_end(const Allocation& allocation, const Listing* listing);
  void note_failure(const Allocation& allocation, BackOff::Stage stage, const std::string& cause);
  /// For the jobs that wait.
  [[nodiscard]] std::string outlook(const std::string& command_problem) const;
  [[nodiscard]] v1::SlurmStatus status() const;

 private:
  [[nodiscard]] bool has_room_for(int nodes) const;
};

/// Shortened too.
std::string on_one_line(std::string text);

/// The CPU's jobs go to the section without GPUs, or else to this host's workers, or else to the section with GPUs.
Supplies supplies_of(const Settings& settings);

}  // namespace sim::slurm
