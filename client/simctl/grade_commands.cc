// The commands that queue entries for the judge.

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <set>

#include "client/contest/exports.h"
#include "client/contest/student_files.h"
#include "client/simctl/commands.h"
#include "client/simctl/contest_reports.h"
#include "client/simctl/follow.h"
#include "client/simctl/progress_view.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/contests.h"
#include "proto/spec/entries.h"
#include "proto/spec/messages.h"

namespace sim::simctl {
namespace {

Exit exit_for_entry(const v1::Entry& entry) {
  if (entry.state() == v1::Job::FAILED || entry.state() == v1::Job::CANCELLED) return Exit::kJobFailed;
  if (entry.state() != v1::Job::SUCCEEDED) return Exit::kDone;
  return entry.verdict() == v1::Entry::ACCEPTED && entry.disqualified().empty() ? Exit::kDone : Exit::kMismatch;
}

// A folder that is downloaded again packs to other bytes, so the server cannot tell that it is the same work.
void warn_if_ruled_out_before(Session& session, const v1::Entry& entry) {
  if (!entry.disqualified().empty()) return;
  const v1::ListEntriesResponse all = session.server().list_entries(entry.contest(), entry.student());
  const auto earlier =
      std::ranges::find_if(all.entries(), [](const auto& each) { return !each.disqualified().empty(); });
  if (earlier == all.entries().end()) return;
  session.console().note(fmt::format("Warning: entry {} of {} will count, though their entry {} is disqualified: {}",
                                     entry.id(), quote(entry.student()), earlier->id(), earlier->disqualified()));
}

v1::Entry send_entry(Session& session, const std::string& student, const fs::path& path) {
  const Options& options = session.options();
  const client::Source source = client::open_source(path);
  v1::SubmitEntryRequest::Header header;
  header.set_contest(options.name);
  header.set_student(student);
  header.set_file_name(source.file_name);
  header.set_build_command(options.build_command);
  header.set_command(options.command);
  v1::Entry entry = session.server().submit_entry(header, source.archive);
  if (!student.empty()) warn_if_ruled_out_before(session, entry);
  return entry;
}

// Retention may have deleted the job by now.
v1::Entry await_entry(Session& session, const std::string& id, const std::string& job_id, ProgressView& view) {
  try {
    await_job(session.server(), job_id, view);
  } catch (const Error& error) {
    if (error.reason() != Reason::kNotFound) throw;
  }
  return session.server().get_entry(id);
}

Exit follow_or_detach(Session& session, const v1::Entry& entry) {
  if (!session.options().detach) return follow_entry(session, entry.id(), entry.job_id(), /*show_progress=*/true);
  session.console().result(spec::to_json(entry), printable(entry.id()));
  return Exit::kDone;
}

// `refused` has a student and an error for each that could not be sent.
Exit follow_class(Session& session, std::vector<v1::Entry> entries,
                  const nlohmann::json& refused = nlohmann::json::array()) {
  Exit worst = refused.empty() ? Exit::kDone : Exit::kBadInput;
  nlohmann::json result = {{"entries", nlohmann::json::array()}, {"refused", refused}};
  ProgressView view(session.console(), /*show_progress=*/false);
  for (int done = 0; v1::Entry & entry : entries) {
    if (!session.options().detach) {
      session.set_parting_advice("the grading goes on: see " +
                                 session.command("entry list " + shell_word(entry.contest())));
      entry = await_entry(session, entry.id(), entry.job_id(), view);
      session.console().note(
          fmt::format("{} of {}: {} {}", ++done, entries.size(), entry.student(), client::standing_of(entry)));
    }
    worst = std::max(worst, exit_for_entry(entry));
    result["entries"].push_back(nlohmann::json::parse(spec::to_json(entry)));
  }
  session.console().result(result.dump(1), tabulate_entries(entries));
  std::vector<std::string> unsent;
  for (const nlohmann::json& each : refused) unsent.push_back(quote(each["student"].get<std::string>()));
  if (!unsent.empty()) {
    session.console().note(fmt::format("Warning: the grades lack the work of {}; mend it, and send it with --student",
                                       fmt::join(unsent, ", ")));
  }
  return worst;
}

// With those that the judge cannot read, so that their students are refused by name and not passed over.
std::string work_ending(const std::string& name) {
  const std::string ending = fs::path(name).extension();
  return lower_case(ending) == ".rar" || lower_case(ending) == ".7z" ? ending : client::archive_ending(name);
}

Exit grade_class(Session& session) {
  const client::ClassFolder folder = client::list_class(session.options().first, work_ending);
  const v1::Contest contest = session.server().get_contest(session.options().name);
  for (const fs::path& path : folder.left_out)
    session.console().note(fmt::format("Note: left out {}, which is a link, or no folder or archive", path.string()));
  std::vector<v1::Entry> entries;
  nlohmann::json refused = nlohmann::json::array();
  for (std::set<std::string> seen; const auto& [student, path] : folder.work) {
    if (!seen.insert(lower_case(student)).second)
      session.console().note(
          fmt::format("Warning: {} is more work of {}, whose best counts", path.string(), quote(student)));
    if (!contest.student().empty() && !spec::lists_student(contest, student))
      session.console().note(fmt::format("Warning: {} is not among the contest's students", quote(student)));
    try {
      entries.push_back(send_entry(session, student, path));
    } catch (const std::exception& exception) {
      const Error error = as_error(exception);
      if (error.reason() != Reason::kInvalidInput && error.reason() != Reason::kFileError) throw;
      session.console().note(fmt::format("simctl: the work of {} was not sent: {}", student, error.what()));
      refused.push_back(
          {{"student", student}, {"error", nlohmann::json::parse(spec::to_json(spec::to_message(error)))}});
    }
  }
  return follow_class(session, std::move(entries), refused);
}

// Empty if there is no such contest.
std::optional<std::vector<std::string>> entries_to_regrade(Session& session, const std::string& contest) {
  const Options& options = session.options();
  v1::ListEntriesResponse all;
  try {
    all = session.server().list_entries(contest, options.student);
  } catch (const Error& error) {
    if (error.reason() != Reason::kNotFound) throw;
    return std::nullopt;
  }
  if (!options.student.empty() && all.entries().empty())
    fail(Reason::kNotFound, "{} has no entry of {}", contest, quote(options.student));
  std::vector<std::string> ids;
  for (const v1::Entry& entry : all.entries()) {
    if (!options.ungraded || spec::needs_grading(entry)) ids.push_back(entry.id());
  }
  return ids;
}

void expect_entry(Session& session, const std::string& id) try {
  (void)session.server().get_entry(id);
} catch (const Error& error) {
  if (error.reason() != Reason::kNotFound) throw;
  fail(Reason::kNotFound, "there is no contest or entry {}; see `simctl contest list`", quote(id));
}

}  // namespace

Exit follow_entry(Session& session, const std::string& id, const std::string& job_id, bool show_progress) {
  session.set_parting_advice(fmt::format("the grading goes on: watch it with {}, or stop it with {}",
                                         session.command("watch " + job_id), session.command("cancel " + job_id)));
  ProgressView view(session.console(), show_progress);
  const v1::Entry entry = await_entry(session, id, job_id, view);
  session.console().result(spec::to_json(entry), describe_entry(entry, /*in_full=*/false));
  if (entry.has_error()) {
    session.console().note(fmt::format("simctl: entry {} is kept for its teacher to regrade, as the judge failed: {}",
                                       id, entry.error().message()));
  }
  return exit_for_entry(entry);
}

Exit grade(Session& session) {
  const Options& options = session.options();
  if (options.all) return grade_class(session);
  const v1::Entry entry = send_entry(session, options.student, options.first);
  session.console().note(fmt::format("Submitted entry {} to {}", entry.id(), session.server_name()));
  return follow_or_detach(session, entry);
}

Exit regrade(Session& session) {
  const Options& options = session.options();
  std::vector<std::string> ids;
  bool whole_contest = false;
  for (const std::string& name : options.names) {
    const std::optional<std::vector<std::string>> listed = entries_to_regrade(session, name);
    if (!listed) expect_entry(session, name);
    if (!listed && (options.ungraded || !options.student.empty()))
      refuse("--student and --ungraded pick among a contest's entries, and {} is an entry", name);
    whole_contest = whole_contest || listed;
    std::ranges::copy(listed.value_or(std::vector{name}), std::back_inserter(ids));
  }
  v1::RegradeEntryRequest request;
  if (!options.build_command.empty()) request.set_build_command(options.build_command);
  if (!options.command.empty()) request.set_command(options.command);
  std::vector<v1::Entry> entries;
  for (std::set<std::string> queued; const std::string& id : ids) {
    request.set_id(id);
    if (queued.insert(id).second) entries.push_back(session.server().regrade_entry(request));
  }
  return !whole_contest && entries.size() == 1 ? follow_or_detach(session, entries.front())
                                               : follow_class(session, entries);
}

}  // namespace sim::simctl
