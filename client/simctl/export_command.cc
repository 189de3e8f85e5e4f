// simctl contest export.

#include <nlohmann/json.hpp>

#include <set>

#include "client/contest/exports.h"
#include "client/result_files.h"
#include "client/simctl/commands.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/contests.h"
#include "proto/spec/entries.h"

namespace sim::simctl {
namespace {

std::string export_format(const Options& options) {
  if (!options.format.empty()) return options.format;
  const std::string ending = lower_case(fs::path(options.out).extension());
  if (ending == ".xml") return "junit";
  if (ending == ".json") return "gradescope";
  if (options.out.empty() || ending == ".csv") return "csv";
  refuse("--out: give a .csv, .xml or .json file, or say which --format to write");
}

// Or a student would lose points to the judge's fault, or to a queue.
void expect_all_graded(const Session& session, const std::string& contest, const std::vector<v1::Entry>& entries) {
  const auto count = std::ranges::count_if(entries, spec::needs_grading);
  if (count == 0 || session.options().partial) return;
  fail(Reason::kWrongState, "{} of the entries {} yet to be graded or regraded; wait, run {}, or give --partial", count,
       count == 1 ? "is" : "are", session.command("regrade " + contest + " --ungraded"));
}

std::vector<v1::Entry> entries_to_export(Session& session, v1::Contest contest) {
  const Options& options = session.options();
  std::vector<v1::Entry> entries;
  if (options.entry.empty()) {
    const v1::ListEntriesResponse all = session.server().list_entries(contest.name(), options.student);
    entries.assign(all.entries().begin(), all.entries().end());
  } else if (entries.emplace_back(session.server().get_entry(options.entry)).contest() != contest.name()) {
    refuse("entry {} is in {}, not {}", options.entry, entries.front().contest(), contest.name());
  }
  if (!options.student.empty() && entries.empty() && !spec::lists_student(contest, options.student))
    fail(Reason::kNotFound, "{} has no entry of {}", contest.name(), quote(options.student));
  expect_all_graded(session, contest.name(), entries);
  if (!options.entry.empty() || !options.student.empty()) contest.clear_student();
  if (!options.student.empty()) contest.add_student(options.student);
  return client::best_entries(contest, entries);
}

std::string gradescope_results(Session& session, const v1::Contest& contest, const v1::Entry& outline) {
  const bool needs_log = outline.verdict() == v1::Entry::COMPILE_ERROR;
  return client::to_gradescope(contest, needs_log ? session.server().get_entry(outline.id()) : outline);
}

std::vector<std::string> write_for_each_student(Session& session, const v1::Contest& contest,
                                                const std::vector<v1::Entry>& entries) {
  std::vector<std::string> files;
  for (std::set<std::string> taken; const v1::Entry& entry : entries) {
    std::string name = client::as_file_name(entry.student());
    if (!taken.insert(lower_case(name)).second) name += "-" + client::as_file_name(entry.id());
    const fs::path file = fs::path(session.options().out) / name / "results.json";
    fs::create_directories(file.parent_path());
    write_file(file, gradescope_results(session, contest, entry));
    files.push_back(as_utf8(file.string()));
  }
  return files;
}

std::string exported_text(Session& session, const v1::Contest& contest, const std::vector<v1::Entry>& entries) {
  const std::string format = export_format(session.options());
  if (format != "gradescope") return (format == "csv" ? client::to_csv : client::to_junit)(contest, entries);
  if (entries.size() != 1) {
    refuse(
        "a results.json is for one student, and there are {}; give --student, --entry, or --format gradescope with a "
        "folder as --out",
        entries.size());
  }
  return gradescope_results(session, contest, entries.front());
}

}  // namespace

Exit export_grades(Session& session) {
  const Options& options = session.options();
  const v1::Contest contest = session.server().get_contest(options.name);
  const std::vector<v1::Entry> entries = entries_to_export(session, contest);
  if (options.out.empty()) {
    const std::string text = exported_text(session, contest, entries);
    session.console().result(export_format(options) == "gradescope" ? text : nlohmann::json{{"text", text}}.dump(1),
                             text);
    return Exit::kDone;
  }
  std::vector<std::string> files = {as_utf8(options.out)};
  if (export_format(options) == "gradescope" && lower_case(fs::path(options.out).extension()) != ".json") {
    files = write_for_each_student(session, contest, entries);
  } else {
    write_file(options.out, exported_text(session, contest, entries));
  }
  session.console().result(nlohmann::json{{"written", files}}.dump(1),
                           printable(fmt::format("Wrote the grades of {} to {}",
                                                 count_of(std::ssize(entries), "student"), as_utf8(options.out))));
  return Exit::kDone;
}

}  // namespace sim::simctl
