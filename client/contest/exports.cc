#include "client/contest/exports.h"

#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>
#include <nlohmann/json.hpp>

#include <map>

#include "client/formats/csv.h"
#include "client/formats/xml.h"
#include "kernels/core/text.h"
#include "proto/spec/entries.h"

namespace sim::client {
namespace {

struct Mark {
  std::string word;
  bool passed = false;
  double points = 0;
  double seconds = 0;
  std::string message{};
};

std::string note_on(const v1::Entry& entry) {
  if (!entry.disqualified().empty()) return entry.disqualified();
  return entry.has_error() && !spec::counts(entry) ? entry.error().message() : entry.message();
}

Mark mark_for(const v1::Entry& entry, const v1::ContestProblem& problem) {
  const auto result = std::ranges::find(entry.problems(), problem.number(), &v1::ProblemResult::number);
  if (!spec::counts(entry) || result == entry.problems().end())
    return {.word = standing_of(entry), .message = note_on(entry)};
  return {v1::Entry::Verdict_Name(result->verdict()), result->verdict() == v1::Entry::ACCEPTED, result->points(),
          result->seconds(), result->message().empty() ? entry.message() : result->message()};
}

double most_points(const v1::Contest& contest) {
  double sum = 0;
  for (const v1::ContestProblem& problem : contest.problem()) sum += problem.points();
  return sum;
}

std::string points_text(double points) { return fmt::format("{:.12g}", points); }
std::string seconds_text(double seconds) { return seconds > 0 ? fmt::format("{:.6f}", seconds) : ""; }

std::string junit_suite(const v1::Contest& contest, const v1::Entry& entry) {
  std::string cases;
  int failures = 0;
  double seconds = 0;
  for (const v1::ContestProblem& problem : contest.problem()) {
    const Mark mark = mark_for(entry, problem);
    cases += fmt::format(R"(    <testcase classname="{}" name="problem {}" time="{:.6f}">)", xml_text(entry.student()),
                         problem.number(), mark.seconds);
    if (!mark.passed)
      cases += fmt::format(R"(<failure type="{0}" message="{0}">{1}</failure>)", mark.word, xml_text(mark.message));
    cases += "</testcase>\n";
    failures += mark.passed ? 0 : 1;
    seconds += mark.seconds;
  }
  return fmt::format(R"(  <testsuite name="{}" tests="{}" failures="{}" errors="0" time="{:.6f}">
    <properties>
      <property name="points" value="{}"/>
      <property name="max_points" value="{}"/>
      <property name="entry" value="{}"/>
    </properties>
{}  </testsuite>
)",
                     xml_text(entry.student()), contest.problem_size(), failures, seconds, points_text(entry.points()),
                     points_text(most_points(contest)), xml_text(entry.id()), cases);
}

}  // namespace

std::vector<v1::Entry> best_entries(const v1::Contest& contest, const std::vector<v1::Entry>& entries) {
  std::map<std::string, v1::Entry> best;
  for (const v1::Entry& entry : entries) {
    v1::Entry& kept = best.try_emplace(lower_case(entry.student()), entry).first->second;
    if (spec::is_better(entry, kept)) kept = entry;
  }
  for (const std::string& student : contest.student()) {
    if (const auto [absent, added] = best.try_emplace(lower_case(student)); added) absent->second.set_student(student);
  }
  std::vector<v1::Entry> listed;
  listed.reserve(best.size());
  for (auto& [student, entry] : best) listed.push_back(std::move(entry));
  return listed;
}

std::string standing_of(const v1::Entry& entry) {
  if (entry.id().empty()) return "NO_ENTRY";
  if (!entry.disqualified().empty()) return "DISQUALIFIED";
  if (entry.outdated()) return "OUTDATED";
  if (entry.verdict() != v1::Entry::VERDICT_UNSPECIFIED) return v1::Entry::Verdict_Name(entry.verdict());
  return entry.state() == v1::Job::FAILED ? "NOT_GRADED" : v1::Job::State_Name(entry.state());
}

std::string to_csv(const v1::Contest& contest, const std::vector<v1::Entry>& entries) {
  std::vector<std::string> headings = {"student", "points", "max_points", "verdict", "seconds"};
  for (const v1::ContestProblem& problem : contest.problem()) {
    for (const char* figure : {"verdict", "points", "seconds"})
      headings.push_back(fmt::format("problem_{}_{}", problem.number(), figure));
  }
  headings.insert(headings.end(), {"device", "gpus", "entry", "submitted", "note"});
  std::string table = format_csv_row(headings);
  for (const v1::Entry& entry : entries) {
    std::vector<std::string> row = {entry.student(), points_text(entry.points()), points_text(most_points(contest)),
                                    standing_of(entry), seconds_text(entry.seconds())};
    for (const v1::ContestProblem& problem : contest.problem()) {
      const Mark mark = mark_for(entry, problem);
      row.insert(row.end(), {mark.word, points_text(mark.points), seconds_text(mark.seconds)});
    }
    row.insert(row.end(),
               {entry.device().name(), entry.has_device() ? std::to_string(entry.gpus()) : "", entry.id(),
                entry.has_create_time() ? google::protobuf::util::TimeUtil::ToString(entry.create_time()) : "",
                note_on(entry)});
    table += format_csv_row(row);
  }
  return table;
}

std::string to_junit(const v1::Contest& contest, const std::vector<v1::Entry>& entries) {
  std::string xml =
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\">\n", xml_text(contest.name()));
  for (const v1::Entry& entry : entries) xml += junit_suite(contest, entry);
  return xml + "</testsuites>\n";
}

// Gradescope takes output as markup unless it is told otherwise.
std::string to_gradescope(const v1::Contest& contest, v1::Entry entry) {
  spec::redact(entry);
  const std::string log = entry.verdict() == v1::Entry::COMPILE_ERROR ? entry.build_log() : "";
  nlohmann::ordered_json results = {
      {"score", entry.points()},
      {"output", trim(fmt::format("{}\n{}\n{}", standing_of(entry), note_on(entry), log))},
      {"output_format", "text"},
      {"visibility", "visible"}};
  for (const v1::ContestProblem& problem : contest.problem()) {
    const Mark mark = mark_for(entry, problem);
    const std::string time = mark.seconds > 0 ? " in " + format_duration(mark.seconds) : "";
    results["tests"].push_back({{"name", fmt::format("Problem {}", problem.number())},
                                {"score", mark.points},
                                {"max_score", problem.points()},
                                {"status", mark.passed ? "passed" : "failed"},
                                {"output", trim(fmt::format("{}{}\n{}", mark.word, time, mark.message))},
                                {"output_format", "text"},
                                {"extra_data", {{"seconds", mark.seconds}}}});
  }
  if (entry.seconds() > 0)
    results["leaderboard"].push_back({{"name", "Seconds"}, {"value", entry.seconds()}, {"order", "asc"}});
  return results.dump(2) + "\n";
}

}  // namespace sim::client
