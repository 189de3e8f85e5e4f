#include "proto/spec/entries.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "kernels/core/text.h"

namespace sim::spec {
namespace {

auto merit_of(const v1::Entry& entry) {
  return std::tuple(!counts(entry), -entry.points(), entry.verdict() != v1::Entry::ACCEPTED, entry.seconds(),
                    entry.create_time().seconds(), entry.create_time().nanos());
}

auto league_of(const v1::Entry& entry) { return std::pair(entry.device().name(), entry.gpus()); }

}  // namespace

void summarise_times(v1::ProblemResult& result) {
  std::vector<double> times(result.run_seconds().begin(), result.run_seconds().end());
  if (times.empty()) return;
  std::ranges::sort(times);
  result.set_seconds((times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2);
  result.set_spread((times.back() - times.front()) / result.seconds());
}

void score(v1::Entry& entry, const v1::Contest& contest) {
  entry.set_outdated(entry.verdict() != v1::Entry::VERDICT_UNSPECIFIED && entry.revision() != contest.revision());
  const bool any_hidden = std::ranges::any_of(contest.problem(), &v1::ContestProblem::hidden);
  double points = 0;
  double seconds = 0;
  for (v1::ProblemResult& result : *entry.mutable_problems()) {
    const auto problem = std::ranges::find(contest.problem(), result.number(), &v1::ContestProblem::number);
    if (problem == contest.problem().end()) continue;
    result.set_hidden(problem->hidden() || (entry.outdated() && result.hidden()));
    if (entry.outdated()) continue;
    result.set_points(result.verdict() == v1::Entry::ACCEPTED && counts(entry) ? problem->points() : 0);
    points += result.points();
    if (problem->hidden() || !any_hidden) seconds += result.seconds();
  }
  entry.set_points(points);
  entry.set_seconds(entry.verdict() == v1::Entry::ACCEPTED ? seconds : 0);
  for (v1::Entry& earlier : *entry.mutable_earlier()) score(earlier, contest);
}

void redact(v1::Entry& entry) {
  for (v1::ProblemResult& result : *entry.mutable_problems()) {
    if (!result.hidden()) continue;
    result.clear_spread();
    result.clear_run_seconds();
    result.clear_message();
    result.clear_output();
  }
  for (v1::Entry& earlier : *entry.mutable_earlier()) redact(earlier);
}

v1::Entry outline_of(v1::Entry entry) {
  entry.clear_build_log();
  entry.clear_earlier();
  for (v1::ProblemResult& result : *entry.mutable_problems()) result.clear_output();
  return entry;
}

bool counts(const v1::Entry& entry) {
  return entry.verdict() != v1::Entry::VERDICT_UNSPECIFIED && !entry.outdated() && entry.disqualified().empty();
}

bool needs_grading(const v1::Entry& entry) {
  const bool settled = entry.state() == v1::Job::SUCCEEDED || entry.state() == v1::Job::CANCELLED;
  return entry.disqualified().empty() && !(counts(entry) && settled);
}

bool is_better(const v1::Entry& first, const v1::Entry& second) { return merit_of(first) < merit_of(second); }

std::vector<v1::Leaderboard::Row> rank(std::vector<v1::Entry> entries) {
  std::erase_if(entries,
                [](const v1::Entry& entry) { return !counts(entry) || entry.verdict() != v1::Entry::ACCEPTED; });
  std::ranges::sort(entries, {}, [](const v1::Entry& entry) { return std::pair(league_of(entry), merit_of(entry)); });
  std::vector<v1::Leaderboard::Row> rows;
  for (std::set<std::string> ranked; const v1::Entry& entry : entries) {
    if (!rows.empty() && std::pair(rows.back().device(), rows.back().gpus()) != league_of(entry)) ranked.clear();
    if (!ranked.insert(lower_case(entry.student())).second) continue;
    v1::Leaderboard::Row& row = rows.emplace_back();
    row.set_rank(static_cast<int>(ranked.size()));
    row.set_student(entry.student());
    row.set_seconds(entry.seconds());
    row.set_entry_id(entry.id());
    *row.mutable_create_time() = entry.create_time();
    row.set_device(entry.device().name());
    row.set_gpus(entry.gpus());
  }
  return rows;
}

}  // namespace sim::spec
