#include "server/queue/job_table.h"

#include <google/protobuf/util/time_util.h>

#include <limits>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "server/store/array_uses.h"
#include "server/store/paging.h"

namespace sim {
namespace {

using Blob = Database::Blob;
using Row = Database::Row;

std::string serialise_without_problem(v1::Job job) {
  job.clear_problem();
  return job.SerializeAsString();
}

std::optional<v1::Job> first_of(std::vector<v1::Job> jobs) {
  if (jobs.empty()) return std::nullopt;
  return std::move(jobs.front());
}

std::int64_t finish_microseconds(const v1::Job& job) {
  return google::protobuf::util::TimeUtil::TimestampToMicroseconds(job.finish_time());
}

}  // namespace

void fail_without_job(const std::string& id) {
  fail(Reason::kNotFound, "there is no job {}; see `simctl list`", quote(id));
}

void JobTable::insert(const v1::Job& job, const std::string& request_id, const std::optional<Checkpoint>& checkpoint) {
  database_.transaction([&] {
    database_.run(
        "INSERT INTO jobs (id, owner, request_id, group_id, state, verdict, finish_microseconds, device, job, problem) "
        "VALUES (?, ?, NULLIF(?, ''), NULLIF(?, ''), ?, ?, NULLIF(?, 0), ?, ?, ?)",
        {job.id(), job.owner(), request_id, job.group_id(), job.state(), job.verdict(), finish_microseconds(job),
         job.problem().device(), Blob{serialise_without_problem(job)}, Blob{job.problem().SerializeAsString()}});
    record_uses(database_, job, ArrayRole::kInput, job.problem());
    for (const std::string& id : job.waits_for()) database_.run("INSERT INTO job_waits VALUES (?, ?)", {id, job.id()});
    if (!checkpoint) return;
    write_checkpoint(job, *checkpoint);
    database_.run("INSERT INTO snapshots SELECT ?, position, snapshot FROM snapshots WHERE job_id = ? AND position < ?",
                  {job.id(), job.resumed_from(), checkpoint->snapshot_count()});
    copy_uses(database_, job.resumed_from(), job.id(), ArrayRole::kSnapshot);
  });
}

void JobTable::update(const v1::Job& job) {
  database_.transaction([&] {
    write_job(job);
    if (job.checkpoint_step() == 0) drop_checkpoint(job.id());
    for (const auto& entry : job.fields()) record_uses(database_, job, ArrayRole::kResult, entry.second);
    record_uses(database_, job, ArrayRole::kResult, job.series());
    record_uses(database_, job, ArrayRole::kResult, job.profile());
  });
}

void JobTable::put_inputs(const v1::Job& job) {
  database_.transaction([&] {
    database_.run("UPDATE jobs SET problem = ? WHERE id = ?", {Blob{job.problem().SerializeAsString()}, job.id()});
    record_uses(database_, job, ArrayRole::kInput, job.problem());
    write_job(job);
  });
}

void JobTable::put_snapshot(const v1::Job& job, int index, const v1::Snapshot& snapshot) {
  database_.transaction([&] {
    database_.run("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?)",
                  {job.id(), index, Blob{snapshot.SerializeAsString()}});
    record_uses(database_, job, ArrayRole::kSnapshot, snapshot);
    write_job(job);
  });
}

void JobTable::put_checkpoint(const v1::Job& job, const Checkpoint& checkpoint) {
  database_.transaction([&] {
    drop_checkpoint(job.id());
    write_checkpoint(job, checkpoint);
    write_job(job);
  });
}

std::vector<v1::Job> JobTable::take_dependents(const std::string& id) {
  std::vector<v1::Job> jobs =
      select("id IN (SELECT job_id FROM job_waits WHERE awaited_id = ?) AND +state = ? ORDER BY +sequence",
             {id, v1::Job::QUEUED});
  database_.run("DELETE FROM job_waits WHERE awaited_id = ?", {id});
  return jobs;
}

void JobTable::remove(const v1::Job& job) {
  database_.transaction([&] {
    for (const std::string& id : database_.texts("SELECT id FROM jobs WHERE group_id = ?", {job.id()})) drop_job(id);
    drop_job(job.id());
    if (std::optional<v1::Job> group = find(job.group_id())) {
      count_as_deleted(*group, job);
      write_job(*group);
    }
    database_.run("DELETE FROM jobs WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM jobs WHERE group_id = ?1)",
                  {job.group_id()});
  });
}

void JobTable::drop_job(const std::string& id) {
  database_.run("DELETE FROM jobs WHERE id = ?", {id});
  database_.run("DELETE FROM snapshots WHERE job_id = ?", {id});
  drop_checkpoint(id);
  drop_uses(database_, id);
}

void JobTable::write_job(const v1::Job& job) {
  database_.run("UPDATE jobs SET state = ?, verdict = ?, job = ?, finish_microseconds = NULLIF(?, 0) WHERE id = ?",
                {job.state(), job.verdict(), Blob{serialise_without_problem(job)}, finish_microseconds(job), job.id()});
}

void JobTable::write_checkpoint(const v1::Job& job, const Checkpoint& checkpoint) {
  database_.run("INSERT INTO checkpoints VALUES (?, ?)", {job.id(), Blob{checkpoint.SerializeAsString()}});
  record_uses(database_, job, ArrayRole::kCheckpoint, checkpoint);
}

void JobTable::drop_checkpoint(const std::string& id) {
  database_.run("DELETE FROM checkpoints WHERE job_id = ?", {id});
  drop_uses(database_, id, ArrayRole::kCheckpoint);
}

std::vector<v1::Job> JobTable::select(const std::string& condition,
                                      std::initializer_list<Database::Value> values) const {
  std::vector<v1::Job> jobs;
  database_.run(("SELECT job, problem FROM jobs WHERE " + condition).c_str(), values, [&](const Row& row) {
    *jobs.emplace_back(row.message<v1::Job>(0)).mutable_problem() = row.message<v1::Problem>(1);
  });
  return jobs;
}

std::optional<v1::Job> JobTable::find(const std::string& id) const { return first_of(select("id = ?", {id})); }

std::optional<v1::Job> JobTable::find_request(const std::string& owner, const std::string& request_id) const {
  return first_of(select("owner = ? AND request_id = ?", {owner, request_id}));
}

std::string JobTable::owner_of(const std::string& id) const {
  const std::vector<std::string> owners = database_.texts("SELECT owner FROM jobs WHERE id = ?", {id});
  return owners.empty() ? "" : owners.front();
}

void JobTable::for_each_queued(const std::function<void(const v1::Job&)>& visit) const {
  database_.run("SELECT job, device FROM jobs WHERE state = ? ORDER BY sequence", {v1::Job::QUEUED},
                [&](const Row& row) {
                  auto job = row.message<v1::Job>(0);
                  job.mutable_problem()->set_device(static_cast<v1::Problem::Device>(row.integer(1)));
                  visit(job);
                });
}

std::vector<v1::Job> JobTable::running() const { return select("state = ?", {v1::Job::RUNNING}); }

std::vector<v1::Job> JobTable::first_finished(int count, const std::string& owner) const {
  const std::string rest = "finish_microseconds IS NOT NULL ORDER BY finish_microseconds LIMIT ?";
  return owner.empty() ? select(rest, {count}) : select("owner = ? AND " + rest, {owner, count});
}

JobPage JobTable::page(const JobFilter& filter, std::int64_t after, int size) const {
  const char* condition = "group_id = ?1 AND sequence > ?3 ORDER BY sequence";
  if (filter.group_id.empty()) {
    condition = filter.owner.empty() ? "group_id IS NULL AND sequence < ?3 ORDER BY sequence DESC"
                                     : "owner = ?2 AND group_id IS NULL AND sequence < ?3 ORDER BY sequence DESC";
    if (after == 0) after = std::numeric_limits<std::int64_t>::max();
  }
  JobPage page;
  std::int64_t last = 0;
  std::size_t bytes = 0;
  database_.run(fmt::format("SELECT sequence, job FROM jobs WHERE {} LIMIT ?4", condition).c_str(),
                {filter.group_id, filter.owner, after, size + 1}, [&](const Row& row) {
                  if (std::ssize(page.jobs) == size || bytes > kMostPageBytes) {
                    page.next = last;
                  } else {
                    last = row.integer(0);
                    v1::Job& job = page.jobs.emplace_back(row.message<v1::Job>(1));
                    job.clear_profile();
                    job.clear_kernels();
                    bytes += job.ByteSizeLong();
                  }
                });
  return page;
}

std::vector<v1::Snapshot> JobTable::snapshots(const std::string& id, int first, int count) const {
  std::vector<v1::Snapshot> found;
  database_.run("SELECT snapshot FROM snapshots WHERE job_id = ? AND position >= ? ORDER BY position LIMIT ?",
                {id, first, count}, [&](const Row& row) { found.push_back(row.message<v1::Snapshot>(0)); });
  return found;
}

std::optional<JobTable::Checkpoint> JobTable::checkpoint(const std::string& id) const {
  std::optional<Checkpoint> found;
  database_.run("SELECT checkpoint FROM checkpoints WHERE job_id = ?", {id},
                [&](const Row& row) { found = row.message<Checkpoint>(0); });
  return found;
}

std::vector<v1::Job> JobTable::members(const std::string& group_id) const {
  return select("group_id = ? ORDER BY sequence", {group_id});
}

std::vector<std::string> JobTable::unfinished_members(const std::string& group_id) const {
  return database_.texts("SELECT id FROM jobs WHERE group_id = ? AND finish_microseconds IS NULL ORDER BY sequence",
                         {group_id});
}

v1::Job JobTable::first_queued(const std::string& group_id) const {
  return select("sequence = (SELECT min(+sequence) FROM jobs WHERE group_id = ? AND state = ?)",
                {group_id, v1::Job::QUEUED})
      .at(0);
}

std::vector<GroupTally> JobTable::tally(const std::string& group_id) const {
  std::vector<GroupTally> tallies;
  database_.run(
      "SELECT state, verdict, count(*), max(finish_microseconds) FROM jobs WHERE group_id = ? GROUP BY state, verdict",
      {group_id}, [&](const Row& row) {
        tallies.push_back({static_cast<v1::Job::State>(row.integer(0)), static_cast<v1::Job::Verdict>(row.integer(1)),
                           static_cast<int>(row.integer(2)), row.integer(3)});
      });
  return tallies;
}

}  // namespace sim
