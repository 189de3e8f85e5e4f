#include <nlohmann/json.hpp>

#include "client/result_files.h"
#include "client/simctl/commands.h"
#include "client/simctl/comparison.h"
#include "client/simctl/operands.h"
#include "client/simctl/reports.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/groups.h"

namespace sim::simctl {
namespace {

using Members = std::map<int, std::string>;

// Of a group or its folder, as operands, by index. Empty for any other.
Members members_in(Session& session, const std::string& operand) {
  Members members;
  if (!names_a_job(operand)) {
    if (!fs::is_directory(operand) || !fs::exists(fs::path(operand) / client::kSweepFile)) return members;
    for (const auto& [index, folder] : client::numbered_folders(operand)) members[index] = folder.string();
  } else if (session.server().get(operand).has_group()) {
    for (const v1::Job& job : session.server().members(operand)) members[job.group_index()] = job.id();
  }
  return members;
}

std::string short_name(const std::string& operand) {
  return client::as_file_name(shorten(fs::weakly_canonical(fs::current_path() / operand).filename().string(), 100));
}

Exit exit_for_verdict(v1::Job::Verdict verdict) {
  if (verdict == v1::Job::UNCHECKED) return Exit::kBadInput;
  return verdict == v1::Job::PASSED ? Exit::kDone : Exit::kMismatch;
}

// Job by job, or each job against an operand that is not a group.
Exit compare_groups(Session& session, Members answers, Members references) {
  const Options& options = session.options();
  const auto complete = [](Members& members, const std::string& operand, const Members& other) {
    const bool single = members.empty();
    for (const auto& entry : other) {
      if (members.emplace(entry.first, operand).second && !single)
        refuse("{} has no job {}", operand, spec::format_index(entry.first));
    }
  };
  if (!options.plot.empty()) refuse("--plot: compare two of the groups' jobs to get their plot");
  complete(answers, options.first, references);
  complete(references, options.second, answers);
  nlohmann::json result;
  v1::Job::Verdict verdict = v1::Job::PASSED;
  Rows rows;
  for (const auto& [index, answer] : answers) {
    const Comparison comparison(session, answer, references.at(index));
    if (verdict != v1::Job::MISMATCH && comparison.verdict() != v1::Job::PASSED) verdict = comparison.verdict();
    result["jobs"].emplace_back(comparison.json())["group_index"] = index;
    rows.push_back({spec::format_index(index, answers.rbegin()->first), comparison.summary()});
  }
  result["verdict"] = v1::Job::Verdict_Name(verdict);
  session.console().result(result.dump(1), format_table(rows));
  return exit_for_verdict(verdict);
}

}  // namespace

Exit compare(Session& session) {
  const Options& options = session.options();
  expect_tolerance(options);
  if (!options.plot.empty() && lower_case(fs::path(options.plot).extension().string()) != ".svg")
    refuse("--plot: the plot is SVG, so its name must end in .svg");
  const Members answers = members_in(session, options.first);
  const Members references = members_in(session, options.second);
  if (!answers.empty() || !references.empty()) return compare_groups(session, answers, references);
  Comparison comparison(session, options.first, options.second);
  try {
    comparison.plot(options.plot.empty()
                        ? fmt::format("compare-{}-{}.svg", short_name(options.first), short_name(options.second))
                        : options.plot);
  } catch (const Error& error) {
    if (!options.plot.empty()) throw;
    session.console().note(fmt::format("Note: there is no plot, as {}; choose a file with --plot", error.what()));
  }
  if (!options.plot.empty() && !comparison.json().contains("plot"))
    session.console().note(
        "Note: there is no plot, as the two have not kept several of the same steps; submit with --dump-every");
  session.console().result(comparison.json().dump(1), comparison.text());
  return exit_for_verdict(comparison.verdict());
}

}  // namespace sim::simctl
