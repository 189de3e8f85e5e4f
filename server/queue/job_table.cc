#include "server/queue/job_table.h"

#include "kernels/core/fail.h"

namespace sim {
namespace {

using Blob = Database::Blob;
using Row = Database::Row;

template <class Message>
Message parse(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes))
    fail(Reason::kCorruptData, "the database holds a damaged {}", message.GetTypeName());
  return message;
}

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

void JobTable::insert(const v1::Job& job, const std::string& request_id) {
  database_.run(
      "INSERT INTO jobs (id, owner, request_id, state, device, memory_bytes, job, problem) "
      "VALUES (?, ?, NULLIF(?, ''), ?, ?, ?, ?, ?)",
      {job.id(), job.owner(), request_id, job.state(), job.problem().device(), job.memory_bytes(),
       Blob{serialise_without_problem(job)}, Blob{job.problem().SerializeAsString()}});
}

void JobTable::update(const v1::Job& job) {
  database_.run("UPDATE jobs SET state = ?, job = ? WHERE id = ?",
                {job.state(), Blob{serialise_without_problem(job)}, job.id()});
}

void JobTable::put_snapshot(const v1::Job& job, int index, const v1::Snapshot& snapshot) {
  database_.transaction([&] {
    database_.run("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?)",
                  {job.id(), index, Blob{snapshot.SerializeAsString()}});
    update(job);
  });
}

std::vector<v1::Job> JobTable::select(const std::string& condition,
                                      std::initializer_list<Database::Value> values) const {
  std::vector<v1::Job> jobs;
  database_.run(("SELECT job, problem FROM jobs WHERE " + condition).c_str(), values, [&](const Row& row) {
    *jobs.emplace_back(parse<v1::Job>(row.bytes(0))).mutable_problem() = parse<v1::Problem>(row.bytes(1));
  });
  return jobs;
}

std::optional<v1::Job> JobTable::find(const std::string& id) const { return first_of(select("id = ?", {id})); }

std::optional<v1::Job> JobTable::find_request(const std::string& owner, const std::string& request_id) const {
  return first_of(select("owner = ? AND request_id = ?", {owner, request_id}));
}

std::optional<v1::Job> JobTable::oldest_queued(const JobFilter& filter) const {
  return first_of(select("state = ? AND device IN (?, ?) AND memory_bytes <= ? ORDER BY sequence LIMIT 1",
                         {v1::Job::QUEUED, filter.device, second_device(filter), filter.memory_bytes}));
}

std::vector<v1::Job> JobTable::running() const { return select("state = ?", {v1::Job::RUNNING}); }

JobPage JobTable::page(std::int64_t before, int size) const {
  JobPage page;
  std::int64_t last = 0;
  database_.run("SELECT sequence, job FROM jobs WHERE sequence < ? ORDER BY sequence DESC LIMIT ?", {before, size + 1},
                [&](const Row& row) {
                  if (std::ssize(page.jobs) == size) {
                    page.next = last;
                  } else {
                    last = row.integer(0);
                    page.jobs.push_back(parse<v1::Job>(row.bytes(1)));
                  }
                });
  return page;
}

std::vector<v1::Snapshot> JobTable::snapshots(const std::string& id, int first, int count) const {
  std::vector<v1::Snapshot> found;
  database_.run("SELECT snapshot FROM snapshots WHERE job_id = ? AND position >= ? ORDER BY position LIMIT ?",
                {id, first, count}, [&](const Row& row) { found.push_back(parse<v1::Snapshot>(row.bytes(0))); });
  return found;
}

v1::Problem::Device JobTable::requested_device(const std::string& id) const {
  return static_cast<v1::Problem::Device>(database_.integer("SELECT device FROM jobs WHERE id = ?", {id}));
}

std::int64_t JobTable::count(v1::Job::State state) const {
  return database_.integer("SELECT count(*) FROM jobs WHERE state = ?", {state});
}

std::int64_t JobTable::count_queued_before(const std::string& id, const JobFilter& filter) const {
  return database_.integer(
      "SELECT count(*) FROM jobs WHERE state = ? AND device IN (?, ?) AND memory_bytes <= ? "
      "AND sequence < (SELECT sequence FROM jobs WHERE id = ?)",
      {v1::Job::QUEUED, filter.device, second_device(filter), filter.memory_bytes, id});
}

}  // namespace sim
