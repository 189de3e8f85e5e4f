#include "client/history.h"

#include <cmath>

#include "client/result_files.h"
#include "client/snapshot_index.h"
#include "kernels/core/fail.h"
#include "kernels/field/npy.h"
#include "proto/spec/messages.h"

namespace sim::client {
namespace {

// To the digits that a spreadsheet keeps.
bool at_one_time(const KeptStep& a, const KeptStep& b) {
  return !a.time || !b.time || std::abs(*a.time - *b.time) <= 1e-7 * std::abs(*b.time);
}

KeptStep::Array in_file(std::string name, bool is_stage, const fs::path& file) {
  return {std::move(name), is_stage, [file] { return open_npy(file); }};
}

// An array that is refused does not keep the later ones from being compared.
void add_row(std::int64_t step, const KeptStep::Array& own, const KeptStep::Array& other, double tolerance,
             Divergence& divergence) try {
  const Difference difference = measure_difference(*own.open(), *other.open());
  if (!divergence.parting && !difference.passes(tolerance)) {
    divergence.parting = {divergence.rows.size(),
                          find_excess(*own.open(), *other.open(), tolerance * difference.scale)};
  }
  divergence.rows.push_back({step, own.name, own.is_stage, difference});
} catch (const Error& error) {
  if (error.reason() != Reason::kInvalidInput) throw;
  if (divergence.refused++ == 0)
    divergence.first_refusal = fmt::format("step {}, {}: {}", step, own.name, error.what());
}

}  // namespace

History history_of(const Client& server, const v1::Job& job) {
  History history;
  if (job.snapshot_count() == 0 || !spec::is_finished(job)) return history;
  const rpc::RemoteArrays arrays = server.arrays().of(job.owner());
  std::ignore = server.watch(job.id(), [&](const v1::WatchJobResponse& event) {
    if (!event.has_snapshot()) return true;
    KeptStep& step = history[event.snapshot().step()] = {event.snapshot().time()};
    const auto add = [&](const std::string& name, bool is_stage, const v1::Array& array) {
      step.arrays.push_back(
          {as_file_name(name), is_stage, [arrays, stored = spec::from_message(array)] { return arrays.open(stored); }});
    };
    for (const v1::Stage& stage : event.snapshot().stages()) add(stage.name(), true, stage.values());
    const spec::ArrayMessages& fields = event.snapshot().fields();
    for (const auto& [name, array] : std::map<std::string, v1::Array>(fields.begin(), fields.end()))
      add(name, false, array);
    return true;
  });
  return history;
}

History history_in(const fs::path& folder) {
  History history;
  if (fs::is_directory(folder / kStageFolder)) {
    for (const auto& [step, own_folder] : numbered_folders(folder / kStageFolder)) {
      for (const auto& [name, file] : stage_files_in(folder, step))
        history[step].arrays.push_back(in_file(name, true, file));
    }
  }
  if (!fs::is_directory(folder / kSnapshotFolder)) return history;
  for (const auto& [stem, file] : npy_files_in(folder / kSnapshotFolder)) {
    if (const std::optional<SnapshotName> name = parse_snapshot_name(stem))
      history[name->step].arrays.push_back(in_file(name->field, false, file));
  }
  for (const SnapshotIndex index(folder); const auto& [step, time] : index.times()) {
    if (history.contains(step)) history[step].time = time;
  }
  return history;
}

bool Divergence::fails(double tolerance) const {
  return std::ranges::any_of(rows, [&](const Row& row) {
    return row.is_stage ? row.difference.flaw != Difference::Flaw::kNone : !row.difference.passes(tolerance);
  });
}

Divergence diverge(const History& answer, const History& reference, double tolerance) {
  Divergence divergence;
  divergence.lone_steps = std::ssize(answer) + std::ssize(reference);
  for (const auto& [step, ours] : answer) {
    const auto theirs = reference.find(step);
    if (theirs == reference.end()) continue;
    divergence.lone_steps -= 2;
    if (!at_one_time(ours, theirs->second)) {
      ++divergence.steps_at_other_times;
      continue;
    }
    for (const KeptStep::Array& own : ours.arrays) {
      const auto other = std::ranges::find_if(theirs->second.arrays, [&](const KeptStep::Array& array) {
        return array.name == own.name && array.is_stage == own.is_stage;
      });
      if (other != theirs->second.arrays.end()) add_row(step, own, *other, tolerance, divergence);
    }
  }
  return divergence;
}

}  // namespace sim::client
