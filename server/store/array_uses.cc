#include "server/store/array_uses.h"

#include "proto/spec/messages.h"

namespace sim {

void record_uses(Database& database, const v1::Job& job, ArrayRole role, const google::protobuf::Message& message) {
  record_uses(database, job.id(), job.owner(), role, message);
}

void record_uses(Database& database, const std::string& user, const std::string& owner, ArrayRole role,
                 const google::protobuf::Message& message) {
  for (const StoredArray& array : spec::arrays_in(message)) {
    database.run("INSERT OR IGNORE INTO array_uses VALUES (?, ?, ?, ?, ?)",
                 {user, static_cast<int>(role), array.digest, array.info.bytes(), owner});
  }
}

void copy_uses(Database& database, const std::string& from_job, const std::string& to_job, ArrayRole role) {
  database.run(
      "INSERT INTO array_uses SELECT ?, role, digest, bytes, owner FROM array_uses WHERE job_id = ? AND role = ?",
      {to_job, from_job, static_cast<int>(role)});
}

void drop_uses(Database& database, const std::string& job_id, ArrayRole role) {
  database.run("DELETE FROM array_uses WHERE job_id = ? AND role = ?", {job_id, static_cast<int>(role)});
}

void drop_uses(Database& database, const std::string& job_id) {
  database.run("DELETE FROM array_uses WHERE job_id = ?", {job_id});
}

// The tables are in memory, and roll back with the changes that they follow.
ArrayLedger::ArrayLedger(Database& database) : database_(database) {
  database_.run_script(R"(
    CREATE TEMP TABLE released (owner TEXT NOT NULL, digest TEXT NOT NULL);
    CREATE TEMP TABLE used (owner TEXT PRIMARY KEY, bytes INTEGER NOT NULL);
    INSERT INTO used SELECT owner, sum(bytes)
      FROM (SELECT owner, max(bytes) AS bytes FROM array_uses GROUP BY owner, digest) GROUP BY owner;
    CREATE TEMP TRIGGER first_use BEFORE INSERT ON array_uses
      WHEN NOT EXISTS (SELECT 1 FROM array_uses WHERE owner = new.owner AND digest = new.digest)
      BEGIN
        INSERT INTO used VALUES (new.owner, new.bytes) ON CONFLICT DO UPDATE SET bytes = bytes + new.bytes;
      END;
    CREATE TEMP TRIGGER last_use AFTER DELETE ON array_uses
      WHEN NOT EXISTS (SELECT 1 FROM array_uses WHERE owner = old.owner AND digest = old.digest)
      BEGIN
        UPDATE used SET bytes = bytes - old.bytes WHERE owner = old.owner;
        INSERT INTO released VALUES (old.owner, old.digest);
      END;)");
}

bool ArrayLedger::is_used(const std::string& owner, const std::string& digest) const {
  return database_.integer("SELECT 1 FROM array_uses WHERE owner = ? AND digest = ? LIMIT 1", {owner, digest}) != 0;
}

std::vector<std::string> ArrayLedger::users_of(const std::string& owner, const std::string& digest, int most) const {
  return database_.texts("SELECT DISTINCT job_id FROM array_uses WHERE owner = ? AND digest = ? LIMIT ?",
                         {owner, digest, most});
}

std::int64_t ArrayLedger::used_bytes() const { return database_.integer("SELECT sum(bytes) FROM used"); }

std::vector<std::string> ArrayLedger::owners_by_size() const {
  return database_.texts("SELECT owner FROM used WHERE bytes > 0 ORDER BY bytes DESC");
}

std::vector<std::pair<std::string, std::string>> ArrayLedger::take_released() {
  std::vector<std::pair<std::string, std::string>> arrays;
  database_.run("DELETE FROM released RETURNING owner, digest", {},
                [&](const Database::Row& row) { arrays.emplace_back(row.bytes(0), row.bytes(1)); });
  return arrays;
}

}  // namespace sim
