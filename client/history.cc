#include "client/history.h"

#include <charconv>
#include <cmath>
#include <fstream>

#include "client/result_files.h"
#include "kernels/core/fail.h"
#include "kernels/field/npy.h"
#include "proto/spec/messages.h"

namespace sim::client {
namespace {

bool at_one_time(const KeptStep& a, const KeptStep& b) { return std::abs(a.time - b.time) <= 1e-9 * std::abs(b.time); }

KeptStep::Array in_file(std::string name, bool is_stage, const fs::path& file) {
  return {std::move(name), is_stage, [file] { return open_npy(file); }};
}

// The lines of the index, which has a snapshot only once it is whole.
History steps_in(const fs::path& folder) {
  History history;
  std::ifstream index(folder / kSnapshotFolder / kSnapshotIndexFile);
  for (std::string line; std::getline(index, line);) {
    std::int64_t step = 0;
    const char* const end = line.data() + line.size();
    const auto [comma, error] = std::from_chars(line.data(), end, step);
    if (error == std::errc{} && comma != end) std::from_chars(comma + 1, end, history[step].time);
  }
  return history;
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
  History history = steps_in(folder);
  if (history.empty()) return history;
  for (auto& [step, kept] : history) {
    for (const auto& [name, file] : stage_files_in(folder, step)) kept.arrays.push_back(in_file(name, true, file));
  }
  for (const auto& [stem, file] : npy_files_in(folder / kSnapshotFolder)) {
    const std::optional<SnapshotName> name = parse_snapshot_name(stem);
    if (name && history.contains(name->step)) history[name->step].arrays.push_back(in_file(name->field, false, file));
  }
  return history;
}

Divergence diverge(const History& answer, const History& reference, double tolerance) {
  Divergence divergence;
  for (const auto& [step, ours] : answer) {
    const auto theirs = reference.find(step);
    if (theirs == reference.end() || !at_one_time(ours, theirs->second)) continue;
    for (const KeptStep::Array& own : ours.arrays) {
      const auto other = std::ranges::find_if(theirs->second.arrays, [&](const KeptStep::Array& array) {
        return array.name == own.name && array.is_stage == own.is_stage;
      });
      if (other == theirs->second.arrays.end()) continue;
      const std::string place = fmt::format("step {}, {}", step, own.name);
      try {
        const Difference difference = within(place, [&] { return measure_difference(*own.open(), *other->open()); });
        if (!divergence.parting && !difference.passes(tolerance))
          divergence.parting = {divergence.rows.size(),
                                find_excess(*own.open(), *other->open(), tolerance * difference.scale)};
        divergence.rows.push_back({step, own.name, own.is_stage, difference});
      } catch (const Error& error) {
        // A reference that blows up is still of use before that.
        if (error.reason() != Reason::kInvalidInput || divergence.rows.empty()) throw;
        divergence.cut_short = error.what();
        return divergence;
      }
    }
  }
  return divergence;
}

}  // namespace sim::client
