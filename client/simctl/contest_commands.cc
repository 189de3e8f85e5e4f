// The commands that show or change contests and entries.

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "client/contest/exports.h"
#include "client/contest/student_files.h"
#include "client/contest/toolkit.h"
#include "client/result_files.h"
#include "client/simctl/commands.h"
#include "client/simctl/contest_reports.h"
#include "client/simctl/reports.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/entries.h"
#include "proto/spec/messages.h"

namespace sim::simctl {
namespace {

void note_what_still_counts(Session& session, const v1::Entry& ruled_out) {
  const v1::ListEntriesResponse all = session.server().list_entries(ruled_out.contest(), ruled_out.student());
  for (const v1::Entry& best : client::best_entries({}, {all.entries().begin(), all.entries().end()})) {
    if (!spec::counts(best)) continue;
    session.console().note(fmt::format("Note: entry {} counts for {}: {}, with {:g} of the points", best.id(),
                                       quote(ruled_out.student()), client::standing_of(best), best.points()));
  }
}

}  // namespace

Exit write_toolkit(Session& session) {
  const std::string& folder = session.options().out;
  const client::WrittenToolkit toolkit = client::write_toolkit(folder, session.options().force);
  if (!toolkit.kept.empty())
    session.console().note(
        fmt::format("Note: kept your {}; --force puts the sample back", fmt::join(toolkit.kept, ", ")));
  session.console().result(
      nlohmann::json{{"folder", as_utf8(folder)}, {"written", toolkit.written}, {"kept", toolkit.kept}}.dump(1),
      printable(as_utf8(fmt::format("Wrote the toolkit. Try it with: cd {} && make && ./main 1", shell_word(folder)))));
  return Exit::kDone;
}

Exit list_contests(Session& session) {
  const v1::ListContestsResponse all = session.server().list_contests();
  Rows rows = {{"NAME", "TEACHER", "PROBLEMS", "DEADLINE"}};
  for (const v1::Contest& contest : all.contests())
    rows.push_back({contest.name(), contest.teacher(), std::to_string(contest.problem_size()), contest.deadline()});
  session.console().result(spec::to_json(all), all.contests().empty() ? "No contests" : format_table(rows));
  return Exit::kDone;
}

Exit show_contest(Session& session) {
  const v1::Contest contest = session.server().get_contest(session.options().name);
  session.console().result(spec::to_json(contest), describe_contest(contest));
  return Exit::kDone;
}

Exit extend_deadline(Session& session) {
  const Options& options = session.options();
  if (options.second.empty() && !options.undo) refuse("give the new DEADLINE, or --undo");
  const v1::Contest contest = session.server().extend_deadline(options.name, options.student, options.second);
  session.console().result(spec::to_json(contest), describe_contest(contest));
  return Exit::kDone;
}

Exit delete_contest(Session& session) {
  const v1::Contest contest = session.server().delete_contest(session.options().name, session.options().force);
  session.console().result(spec::to_json(contest), printable("Deleted the contest " + contest.name()));
  return Exit::kDone;
}

Exit leaderboard(Session& session) {
  const v1::Leaderboard board = session.server().leaderboard(session.options().name);
  session.console().result(spec::to_json(board), describe_leaderboard(board));
  return Exit::kDone;
}

Exit list_entries(Session& session) {
  const v1::ListEntriesResponse all = session.server().list_entries(session.options().name, session.options().student);
  session.console().result(spec::to_json(all), tabulate_entries({all.entries().begin(), all.entries().end()}));
  return Exit::kDone;
}

Exit show_entry(Session& session) {
  const v1::Entry entry = session.server().get_entry(session.options().entry);
  session.console().result(spec::to_json(entry), describe_entry(entry, /*in_full=*/true));
  return Exit::kDone;
}

Exit fetch_source(Session& session) {
  const Options& options = session.options();
  const v1::Entry entry = session.server().get_entry(options.entry);
  const std::string name =
      client::as_file_name(entry.student() + "-" + entry.id()) + client::archive_ending(entry.file_name());
  const fs::path path =
      options.out.empty() || fs::is_directory(options.out) ? fs::path(options.out) / name : fs::path(options.out);
  if (fs::exists(path) && !options.force) fail(Reason::kAlreadyExists, "{} exists; --force replaces it", path.string());
  session.server().download_entry(entry.id(), path);
  const std::string file = as_utf8(path.string());
  session.console().result(nlohmann::json{{"written", std::vector{file}}, {"file_bytes", entry.file_bytes()}}.dump(1),
                           printable("Wrote " + file));
  return Exit::kDone;
}

Exit disqualify(Session& session) {
  const Options& options = session.options();
  if (options.reason.empty() && !options.undo) refuse("give the student a --reason, or --undo");
  const v1::Entry entry = session.server().disqualify_entry(options.entry, options.reason, options.undo);
  if (!options.undo) note_what_still_counts(session, entry);
  session.console().result(spec::to_json(entry), tabulate_entries({entry}));
  return Exit::kDone;
}

}  // namespace sim::simctl
