#include <nlohmann/json.hpp>

#include "client/result_files.h"
#include "client/simctl/commands.h"
#include "client/simctl/operands.h"
#include "client/simctl/reports.h"
#include "kernels/core/fail.h"
#include "proto/spec/groups.h"
#include "proto/spec/messages.h"
#include "proto/spec/verdict.h"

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

// A lone file stands for the other side's field if that has only one, whatever the file is called.
void adopt_name(const std::string& operand, FieldSet& fields, const FieldSet& other) {
  if (!fs::is_regular_file(operand) || other.size() != 1) return;
  auto field = fields.extract(fields.begin());
  field.key() = other.begin()->first;
  fields.insert(std::move(field));
}

spec::Judgement judge_operands(Session& session, const std::string& first, const std::string& second) {
  FieldSet answer = open_operand(session, first);
  FieldSet reference = open_operand(session, second);
  adopt_name(second, reference, answer);
  adopt_name(first, answer, reference);
  return within(fmt::format("{} against {}", first, second), [&] {
    return spec::judge(answer, reference, session.options().tolerance.value_or(spec::kDefaultTolerance));
  });
}

nlohmann::json as_json(const spec::Judgement& judgement) {
  return {{"verdict", v1::Job::Verdict_Name(judgement.verdict)},
          {"check", nlohmann::json::parse(spec::to_json(judgement.check))}};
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
  complete(answers, options.first, references);
  complete(references, options.second, answers);
  nlohmann::json result = {{"verdict", "PASSED"}};
  Rows rows;
  for (const auto& [index, answer] : answers) {
    const spec::Judgement judgement = judge_operands(session, answer, references.at(index));
    if (judgement.verdict != v1::Job::PASSED) result["verdict"] = v1::Job::Verdict_Name(judgement.verdict);
    result["jobs"].emplace_back(as_json(judgement))["group_index"] = index;
    rows.push_back({spec::format_index(index, answers.rbegin()->first), judgement.check.message()});
  }
  session.console().result(result.dump(1), format_table(rows));
  return result["verdict"] == "PASSED" ? Exit::kDone : Exit::kMismatch;
}

}  // namespace

Exit compare(Session& session) {
  const Options& options = session.options();
  expect_tolerance(options);
  const Members answers = members_in(session, options.first);
  const Members references = members_in(session, options.second);
  if (!answers.empty() || !references.empty()) return compare_groups(session, answers, references);
  const spec::Judgement judgement = judge_operands(session, options.first, options.second);
  session.console().result(as_json(judgement).dump(1), describe_check(judgement.check));
  return judgement.verdict == v1::Job::PASSED ? Exit::kDone : Exit::kMismatch;
}

}  // namespace sim::simctl
