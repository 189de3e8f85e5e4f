#include "server/queue/job_table.h"

#include <google/protobuf/util/time_util.h>

#include "kernels/core/fail.h"
#include "server/store/array_uses.h"

namespace sim {
namespace {

using Blob = Database::Blob;
using Row = Database::Row;

constexpr std::size_t kMostPageBytes = 2 << 20;

std::string serialise_without_problem(v1::Job job) {
  job.clear_problem();
  return job.SerializeAsString();
}

std::optional<v1::Job> first_of(std::vector<v1::Job> jobs) {
  if (jobs.empty()) return std::nullopt;
  return std::move(jobs.front());
}

v1::Problem::Device second_device(const JobFilter& filter) {
  return filter.takes_auto ? v1::Problem::AUTO : filter.device;
}

}  // namespace

// Every submit asks how many jobs are queued, so that count is kept in memory, where it rolls back with the rows.
JobTable::JobTable(Database& database) : database_(database) {
  database_.run_script(fmt::format(R"(
    CREATE TEMP TABLE IF NOT EXISTS queued AS SELECT count(*) AS jobs FROM jobs WHERE state = {0};
    CREATE TEMP TRIGGER IF NOT EXISTS job_added AFTER INSERT ON jobs
      BEGIN UPDATE queued SET jobs = jobs + (new.state = {0}); END;
    CREATE TEMP TRIGGER IF NOT EXISTS job_moved AFTER UPDATE OF state ON jobs
      BEGIN UPDATE queued SET jobs = jobs + (new.state = {0}) - (old.state = {0}); END;)",
                                   static_cast<int>(v1::Job::QUEUED))
                           .c_str());
}

void JobTable::insert(const v1::Job& job, const std::string& request_id, const std::optional<Checkpoint>& checkpoint) {
  database_.transaction([&] {
    database_.run(
        "INSERT INTO jobs (id, owner, request_id, state, device, memory_bytes, job, problem) "
        "VALUES (?, ?, NULLIF(?, ''), ?, ?, ?, ?, ?)",
        {job.id(), job.owner(), request_id, job.state(), job.problem().device(), job.memory_bytes(),
         Blob{serialise_without_problem(job)}, Blob{job.problem().SerializeAsString()}});
    record_uses(database_, job.id(), ArrayRole::kInput, job.problem());
    if (!checkpoint) return;
    write_checkpoint(job.id(), *checkpoint);
    database_.run("INSERT INTO snapshots SELECT ?, position, snapshot FROM snapshots WHERE job_id = ? AND position < ?",
                  {job.id(), job.resumed_from(), checkpoint->snapshot_count()});
    copy_uses(database_, job.resumed_from(), job.id(), ArrayRole::kSnapshot);
  });
}

void JobTable::update(const v1::Job& job) {
  database_.transaction([&] {
    write_job(job);
    if (job.checkpoint_step() == 0) drop_checkpoint(job.id());
    for (const auto& entry : job.fields()) record_uses(database_, job.id(), ArrayRole::kResult, entry.second);
    record_uses(database_, job.id(), ArrayRole::kResult, job.series());
  });
}

void JobTable::put_snapshot(const v1::Job& job, int index, const v1::Snapshot& snapshot) {
  database_.transaction([&] {
    database_.run("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?)",
                  {job.id(), index, Blob{snapshot.SerializeAsString()}});
    record_uses(database_, job.id(), ArrayRole::kSnapshot, snapshot);
    write_job(job);
  });
}

void JobTable::put_checkpoint(const v1::Job& job, const Checkpoint& checkpoint) {
  database_.transaction([&] {
    drop_checkpoint(job.id());
    write_checkpoint(job.id(), checkpoint);
    write_job(job);
  });
}

void JobTable::remove(const std::string& id) {
  database_.transaction([&] {
    database_.run("DELETE FROM jobs WHERE id = ?", {id});
    database_.run("DELETE FROM snapshots WHERE job_id = ?", {id});
    drop_checkpoint(id);
    drop_uses(database_, id);
  });
}

void JobTable::write_job(const v1::Job& job) {
  database_.run("UPDATE jobs SET state = ?, job = ?, finish_microseconds = NULLIF(?, 0) WHERE id = ?",
                {job.state(), Blob{serialise_without_problem(job)},
                 google::protobuf::util::TimeUtil::TimestampToMicroseconds(job.finish_time()), job.id()});
}

void JobTable::write_checkpoint(const std::string& id, const Checkpoint& checkpoint) {
  database_.run("INSERT INTO checkpoints VALUES (?, ?)", {id, Blob{checkpoint.SerializeAsString()}});
  record_uses(database_, id, ArrayRole::kCheckpoint, checkpoint);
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

// One search of the index for each device, so that nothing is sorted.
std::optional<v1::Job> JobTable::oldest_queued(const JobFilter& filter) const {
  return first_of(select(R"(sequence = (SELECT min(first) FROM (
      SELECT min(sequence) AS first FROM jobs WHERE state = ?1 AND device = ?2 AND memory_bytes <= ?4 UNION ALL
      SELECT min(sequence) FROM jobs WHERE state = ?1 AND device = ?3 AND memory_bytes <= ?4)))",
                         {v1::Job::QUEUED, filter.device, second_device(filter), filter.memory_bytes}));
}

std::vector<v1::Job> JobTable::running() const { return select("state = ?", {v1::Job::RUNNING}); }

std::vector<v1::Job> JobTable::first_finished(int count) const {
  return select("finish_microseconds IS NOT NULL ORDER BY finish_microseconds LIMIT ?", {count});
}

JobPage JobTable::page(std::int64_t before, int size) const {
  JobPage page;
  std::int64_t last = 0;
  std::size_t bytes = 0;
  database_.run("SELECT sequence, job FROM jobs WHERE sequence < ? ORDER BY sequence DESC LIMIT ?", {before, size + 1},
                [&](const Row& row) {
                  if (std::ssize(page.jobs) == size || bytes > kMostPageBytes) {
                    page.next = last;
                  } else {
                    last = row.integer(0);
                    bytes += page.jobs.emplace_back(row.message<v1::Job>(1)).ByteSizeLong();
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

v1::Problem::Device JobTable::requested_device(const std::string& id) const {
  return static_cast<v1::Problem::Device>(database_.integer("SELECT device FROM jobs WHERE id = ?", {id}));
}

std::int64_t JobTable::count_queued() const { return database_.integer("SELECT jobs FROM queued"); }

std::int64_t JobTable::count_running() const {
  return database_.integer("SELECT count(*) FROM jobs WHERE state = ?", {v1::Job::RUNNING});
}

std::int64_t JobTable::count_queued_before(const std::string& id, const JobFilter& filter) const {
  return database_.integer(
      "SELECT count(*) FROM (SELECT 1 FROM jobs WHERE state = ? AND device IN (?, ?) AND memory_bytes <= ? "
      "AND sequence < (SELECT sequence FROM jobs WHERE id = ?) LIMIT ?)",
      {v1::Job::QUEUED, filter.device, second_device(filter), filter.memory_bytes, id, kMostCountedAhead});
}

}  // namespace sim
