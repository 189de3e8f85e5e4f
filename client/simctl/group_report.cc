#include "client/simctl/group_report.h"

#include <fmt/ranges.h>

#include "client/sweep_table.h"
#include "kernels/core/text.h"
#include "proto/spec/groups.h"
#include "proto/spec/messages.h"

namespace sim::simctl {
namespace {

constexpr std::size_t kMostRows = 20;

std::string list_counts(std::initializer_list<std::pair<int, const char*>> counts) {
  std::vector<std::string> parts;
  for (const auto& [count, what] : counts) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, what));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string result_in_full(const v1::Job& job) {
  if (job.has_error()) return shorten(job.error().message(), 200);
  const bool checked = job.has_check() && job.verdict() != v1::Job::UNCHECKED;
  const std::string forces = forces_of(job);
  return (checked ? job.check().message() : outcome_of(job)) + (forces.empty() ? "" : "; " + forces);
}

}  // namespace

std::string describe_counts(const v1::Group& counts) {
  return list_counts({{counts.succeeded(), "succeeded"},
                      {counts.failed(), "failed"},
                      {counts.cancelled(), "cancelled"},
                      {counts.running(), "running"},
                      {counts.queued(), "queued"}});
}

std::string tabulate_members(const v1::Job& group, const std::vector<v1::Job>& members) {
  const spec::SweptPaths& paths = group.group().paths();
  Rows rows = {{"INDEX", "ID"}};
  rows.back().insert(rows.back().end(), paths.begin(), paths.end());
  rows.back().insert(rows.back().end(), {"STATE", "RESULT"});
  for (const v1::Job& job : members) {
    rows.push_back({spec::format_index(job.group_index(), group.group().last_index()), job.id()});
    for (const std::string& path : paths)
      rows.back().push_back(job.settings().contains(path) ? shorten(job.settings().at(path), 40) : "");
    rows.back().insert(rows.back().end(), {v1::Job::State_Name(job.state()), result_in_full(job)});
  }
  return format_table(rows);
}

void print_group(Console& console, const v1::Job& group, const std::vector<v1::Job>& members, const Rows& more) {
  const v1::Group& counts = group.group();
  Rows rows = {{"jobs", describe_counts(counts)}};
  if (counts.succeeded() > 0) {
    rows.push_back(
        {"checks", list_counts({{counts.passed(), "passed"},
                                {counts.mismatched(), "failed"},
                                {counts.succeeded() - counts.passed() - counts.mismatched(), "unchecked"}})});
  }
  if (counts.deleted() > 0) rows.push_back({"deleted", count_of(counts.deleted(), "job") + ", with their results"});
  if (!group.waiting_reason().empty()) rows.push_back({"waiting", group.waiting_reason()});
  if (spec::is_finished(group)) rows.push_back({"time", format_duration(group.timings().total_seconds())});
  rows.insert(rows.end(), more.begin(), more.end());
  std::vector<v1::Job> shown;
  for (const v1::Job& job : members) {
    const bool went_wrong = job.has_error() || job.verdict() == v1::Job::MISMATCH;
    if (shown.size() < kMostRows && (went_wrong || members.size() <= kMostRows)) shown.push_back(job);
  }
  std::string text =
      headline_of(group) + format_table(rows, "  ") + (shown.empty() ? "" : tabulate_members(group, shown));
  if (shown.size() < members.size()) text += fmt::format("`simctl list {}` shows every job\n", printable(group.id()));
  console.result(console.wants_json() ? client::group_to_json(group, members) : "", text);
}

}  // namespace sim::simctl
