#include "client/result_files.h"
#include "client/simctl/follow.h"
#include "client/simctl/group_report.h"
#include "client/simctl/progress_view.h"
#include "client/sweep_table.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/groups.h"
#include "proto/spec/messages.h"

namespace sim::simctl {
namespace {

constexpr double kSecondsBetweenTables = 5;

// Fetches a group's jobs in their order, as they finish. One that cannot be fetched does not keep back the others.
class GroupFetch {
 public:
  GroupFetch(Session& session, const v1::Job& group)
      : session_(session), group_(group), members_(session.server().members(group.id())) {
    const Options& options = session.options();
    for (const v1::Job& job : members_) rows_[job.group_index()] = job;
    slice_ = selection_for(session.server().get(members_.at(0).id())).slice();
    folder_ = options.out.empty() ? client::default_result_folder(group, slice_) : fs::path(options.out);
    client::expect_free_folder(folder_, group_, options.force, slice_);
  }

  [[nodiscard]] const fs::path& path() const { return folder_; }

  void fetch_finished() {
    for (; next_ < members_.size(); ++next_) {
      try {
        const v1::Job job = session_.server().get(members_[next_].id());
        rows_[job.group_index()] = job;
        if (!spec::is_finished(job)) break;
        fetch(job);
      } catch (const Error& error) {
        const Reason reason = error.reason();
        if (reason != Reason::kCorruptData && reason != Reason::kNotFound && reason != Reason::kInvalidInput) throw;
        failures_.emplace_back(reason, fmt::format("{}: {}", folder_of(members_[next_]).string(), error.what()));
      }
    }
    if (claimed_ && since_table_.seconds() > kSecondsBetweenTables) write_table();
  }

  /// Returns what the folder holds.
  std::string finish(const v1::Job& group, const std::vector<v1::Job>& members) {
    claim();
    write_table();
    write_file(folder_ / client::kRecordFile, client::group_to_json(group, members));
    if (!failures_.empty()) {
      fail(failures_.front().reason(), "the results of {} could not be fetched whole; the others' are in {}. First: {}",
           count_of(std::ssize(failures_), "job"), (folder_ / "").string(), failures_.front().what());
    }
    if (const int missing = group.group().size() - own_rows(); missing > 0) {
      fail(Reason::kNotFound,
           "group {} has lost {} of its {} jobs, by `simctl delete` or the server's retention; the others' results are "
           "in {}",
           group.id(), missing, group.group().size(), (folder_ / "").string());
    }
    return fmt::format("{} ({}, {}, {})", (folder_ / "").string(), count_of(written_, "folder"), client::kSweepFile,
                       client::kRecordFile);
  }

 private:
  [[nodiscard]] client::Selection selection_for(const v1::Job& job) const {
    const Options& options = session_.options();
    return {job.problem(), options.fields, options.steps, options.slices};
  }

  [[nodiscard]] fs::path folder_of(const v1::Job& job) const {
    return folder_ / spec::format_index(job.group_index(), group_.group().last_index());
  }

  void claim() {
    if (std::exchange(claimed_, true)) return;
    client::expect_free_folder(folder_, group_, session_.options().force, slice_);
    client::take_folder(folder_, group_, slice_);
    for (const auto& [index, folder] : client::numbered_folders(folder_)) {
      if (rows_.contains(index)) continue;
      if (const auto record = client::read_record(folder); record && !record->group_id().empty())
        rows_[index] = *record;
    }
  }

  void write_table() {
    std::vector<v1::Job> jobs;
    jobs.reserve(rows_.size());
    for (const auto& [index, job] : rows_) jobs.push_back(job);
    write_file(folder_ / client::kSweepFile, client::format_sweep_table(group_, jobs));
    since_table_.restart();
  }

  [[nodiscard]] int own_rows() const {
    return static_cast<int>(
        std::ranges::count_if(rows_, [&](const auto& row) { return row.second.group_id() == group_.id(); }));
  }

  void fetch(const v1::Job& job) {
    if (!job.has_series() && job.snapshot_count() == 0) return;
    claim();
    client::ResultFolder folder(folder_of(job), job, session_.options().force, selection_for(job),
                                session_.server().arrays().of(job.owner()));
    if (job.snapshot_count() > 0) {
      (void)session_.server().watch(job.id(), [&](const v1::WatchJobResponse& event) {
        if (event.has_snapshot()) folder.add_snapshot(event.snapshot());
        return true;
      });
    }
    folder.fetch_fields(job);
    folder.draw_fields();
    folder.export_as(session_.options().exports, job);
    folder.write_record(job);
    ++written_;
    folder.expect_nothing_damaged();
  }

  Session& session_;
  const v1::Job& group_;
  std::vector<v1::Job> members_;
  std::map<int, v1::Job> rows_;  // with the folder's jobs that the server has deleted, or that were not resumed
  Stopwatch since_table_;
  std::string slice_;
  fs::path folder_;
  bool claimed_ = false;
  std::size_t next_ = 0;
  int written_ = 0;
  std::vector<Error> failures_;
};

}  // namespace

Exit follow_group(Session& session, const v1::Job& group, const FollowPlan& plan, Stages stages) {
  std::optional<GroupFetch> fetch;
  if (plan.fetch) fetch.emplace(session, group);
  session.set_parting_advice(parting_advice(session, group, fetch ? fetch->path() : ""));
  ProgressView view(session.console(), plan.show_progress);
  const std::optional<v1::Job> ended = session.server().watch(group.id(), [&](const v1::WatchJobResponse& event) {
    view.update(event);
    if (fetch && event.has_job()) {
      if (spec::is_finished(event.job())) session.console().set_status_line("Fetching the results");
      fetch->fetch_finished();
    }
    return true;
  });
  const v1::Job& latest = ended ? *ended : group;
  const std::vector<v1::Job> members = session.server().members(group.id());
  Rows more;
  if (fetch) more.push_back({"results", fetch->finish(latest, members)});
  stages.end("run and download");
  if (session.options().timings) stages.print(session.console());
  if (plan.summarize) print_group(session.console(), latest, members, more);
  return exit_for(latest);
}

}  // namespace sim::simctl
