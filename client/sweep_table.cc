#include "client/sweep_table.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <set>

#include "client/formats/csv.h"
#include "proto/spec/groups.h"
#include "proto/spec/messages.h"

namespace sim::client {

std::string format_sweep_table(const v1::Job& group, const std::vector<v1::Job>& members) {
  const spec::SweptPaths& paths = group.group().paths();
  std::set<std::string> metrics;
  for (const v1::Job& job : members) {
    for (const auto& entry : job.metrics()) metrics.insert(entry.first);
  }
  std::vector<std::string> cells = {"index", "id"};
  cells.insert(cells.end(), paths.begin(), paths.end());
  cells.insert(cells.end(), {"state", "verdict", "max_rel_error"});
  cells.insert(cells.end(), metrics.begin(), metrics.end());
  cells.emplace_back("error");
  std::string text = format_csv_row(cells);
  for (const v1::Job& job : members) {
    cells = {spec::format_index(job.group_index(), group.group().last_index()), job.id()};
    for (const std::string& path : paths) cells.push_back(job.settings().contains(path) ? job.settings().at(path) : "");
    cells.insert(cells.end(), {v1::Job::State_Name(job.state()), v1::Job::Verdict_Name(job.verdict()),
                               job.check().has_max_rel_error() ? fmt::to_string(job.check().max_rel_error()) : ""});
    for (const std::string& name : metrics)
      cells.push_back(job.metrics().contains(name) ? fmt::to_string(job.metrics().at(name)) : "");
    cells.push_back(job.error().message());
    text += format_csv_row(cells);
  }
  return text;
}

std::string group_to_json(const v1::Job& group, const std::vector<v1::Job>& members) {
  using nlohmann::ordered_json;
  ordered_json whole = ordered_json::parse(spec::to_json(group));
  ordered_json& jobs = whole["jobs"] = ordered_json::array();
  for (const v1::Job& job : members) jobs.push_back(ordered_json::parse(spec::to_json(job)));
  return whole.dump(1) + "\n";
}

}  // namespace sim::client
