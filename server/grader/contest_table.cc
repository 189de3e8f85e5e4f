#include "server/grader/contest_table.h"

#include <google/protobuf/util/time_util.h>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/entries.h"
#include "server/store/array_uses.h"

namespace sim {
namespace {

using Blob = Database::Blob;
using Row = Database::Row;

constexpr int kEntriesAtOnce = 256;

// What stands for a job's id among the arrays' uses.
std::string contest_as_user(const std::string& name) { return "contest " + lower_case(name); }
std::string entry_as_user(const std::string& id) { return "entry " + id; }

}  // namespace

void fail_without_contest(const std::string& name) {
  fail(Reason::kNotFound, "there is no contest {}; see `simctl contest list`", quote(name));
}

void fail_without_entry(const std::string& id) {
  fail(Reason::kNotFound, "there is no entry {}; see `simctl entry list CONTEST`", quote(id));
}

std::optional<StoredContest> ContestTable::find(const std::string& name) const {
  std::optional<StoredContest> found;
  database_.run("SELECT contest FROM contests WHERE name = ?", {name},
                [&](const Row& row) { found = row.message<StoredContest>(0); });
  return found;
}

StoredContest ContestTable::get(const std::string& name) const {
  if (std::optional<StoredContest> found = find(name)) return std::move(*found);
  fail_without_contest(name);
}

std::vector<std::string> ContestTable::names_after(const std::string& name) const {
  return database_.texts("SELECT name FROM contests WHERE name > ? ORDER BY name", {name});
}

std::vector<std::string> ContestTable::taught_by(const std::string& user) const {
  return database_.texts("SELECT name FROM contests WHERE teacher = ?", {user});
}

void ContestTable::put(const StoredContest& stored) {
  const v1::Contest& contest = stored.contest();
  database_.transaction([&] {
    database_.run("INSERT OR REPLACE INTO contests VALUES (?, ?, ?)",
                  {contest.name(), contest.teacher(), Blob{stored.SerializeAsString()}});
    drop_uses(database_, contest_as_user(contest.name()));
    for (const auto& entry : stored.problems())
      record_uses(database_, contest_as_user(contest.name()), contest.teacher(), ArrayRole::kInput, entry.second);
  });
}

void ContestTable::remove(const std::string& name) {
  database_.transaction([&] {
    for (const std::string& id : database_.texts("SELECT id FROM entries WHERE contest = ?", {name})) remove_entry(id);
    database_.run("DELETE FROM contests WHERE name = ?", {name});
    drop_uses(database_, contest_as_user(name));
  });
}

std::optional<StoredEntry> ContestTable::find_entry(const std::string& id) const {
  std::optional<StoredEntry> found;
  database_.run("SELECT entry FROM entries WHERE id = ?", {id},
                [&](const Row& row) { found = row.message<StoredEntry>(0); });
  return found;
}

StoredEntry ContestTable::get_entry(const std::string& id) const {
  if (std::optional<StoredEntry> found = find_entry(id)) return std::move(*found);
  fail_without_entry(id);
}

// In batches, so that a long contest does not keep the database from others.
void ContestTable::for_each_entry(const std::string& contest, const std::string& student, std::int64_t after,
                                  const EntryVisitor& visit) const {
  const std::string query = fmt::format(
      "SELECT outline, sequence FROM entries WHERE contest = ?1 {} AND sequence > ?3 ORDER BY sequence LIMIT ?4",
      student.empty() ? "" : "AND student = ?2");
  for (std::vector<std::pair<v1::Entry, std::int64_t>> batch; true; after = batch.back().second) {
    batch.clear();
    database_.run(query.c_str(), {contest, student, after, kEntriesAtOnce},
                  [&](const Row& row) { batch.emplace_back(row.message<v1::Entry>(0), row.integer(1)); });
    for (auto& [outline, place] : batch) {
      if (!visit(std::move(outline), place)) return;
    }
    if (batch.size() < kEntriesAtOnce) return;
  }
}

std::vector<v1::Entry> ContestTable::copies_of(const v1::Entry& entry) const {
  std::vector<v1::Entry> copies;
  for_each_entry(entry.contest(), entry.student(), 0, [&](v1::Entry other, std::int64_t /*place*/) {
    if (other.file_digest() == entry.file_digest()) copies.push_back(std::move(other));
    return true;
  });
  return copies;
}

std::vector<std::string> ContestTable::entries_sent_by(const std::string& user) const {
  return database_.texts("SELECT id FROM entries WHERE submitter = ?", {user});
}

std::int64_t ContestTable::time_of_last(const std::string& contest, const std::string& student, int count) const {
  return database_.integer(
      "SELECT create_microseconds FROM entries WHERE contest = ?1 AND student = ?2 AND +submitter = ?2 AND state != ?3 "
      "ORDER BY sequence DESC LIMIT 1 OFFSET ?4",
      {contest, student, v1::Job::FAILED, count - 1});
}

void ContestTable::put_entry(const StoredEntry& stored) {
  const v1::Entry& entry = stored.entry();
  database_.transaction([&] {
    database_.run(
        "INSERT INTO entries (id, contest, student, submitter, create_microseconds, state, outline, entry) "
        "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (id) DO UPDATE SET state = ?6, outline = ?7, entry = ?8",
        {entry.id(), entry.contest(), entry.student(), entry.submitter(),
         google::protobuf::util::TimeUtil::TimestampToMicroseconds(entry.create_time()), entry.state(),
         Blob{spec::outline_of(entry).SerializeAsString()}, Blob{stored.SerializeAsString()}});
    const std::string user = entry_as_user(entry.id());
    drop_uses(database_, user, ArrayRole::kResult);
    record_uses(database_, user, stored.source().owner(), ArrayRole::kInput, stored.source());
    record_uses(database_, user, stored.built().owner(), ArrayRole::kResult, stored.built());
  });
}

void ContestTable::remove_entry(const std::string& id) {
  database_.transaction([&] {
    database_.run("DELETE FROM entries WHERE id = ?", {id});
    drop_uses(database_, entry_as_user(id));
  });
}

}  // namespace sim
