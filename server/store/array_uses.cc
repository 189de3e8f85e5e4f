#include "server/store/array_uses.h"

#include "proto/spec/messages.h"

namespace sim {

void record_uses(Database& database, const std::string& job_id, ArrayRole role,
                 const google::protobuf::Message& message) {
  for (const StoredArray& array : spec::arrays_in(message)) {
    database.run("INSERT OR IGNORE INTO array_uses VALUES (?, ?, ?, ?)",
                 {job_id, static_cast<int>(role), array.digest, array.info.bytes()});
  }
}

void copy_uses(Database& database, const std::string& from_job, const std::string& to_job, ArrayRole role) {
  database.run("INSERT INTO array_uses SELECT ?, role, digest, bytes FROM array_uses WHERE job_id = ? AND role = ?",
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
    CREATE TEMP TABLE released (digest TEXT NOT NULL);
    CREATE TEMP TABLE used AS
      SELECT coalesce(sum(bytes), 0) AS bytes FROM (SELECT max(bytes) AS bytes FROM array_uses GROUP BY digest);
    CREATE TEMP TRIGGER first_use BEFORE INSERT ON array_uses
      WHEN NOT EXISTS (SELECT 1 FROM array_uses WHERE digest = new.digest)
      BEGIN UPDATE used SET bytes = bytes + new.bytes; END;
    CREATE TEMP TRIGGER last_use AFTER DELETE ON array_uses
      WHEN NOT EXISTS (SELECT 1 FROM array_uses WHERE digest = old.digest)
      BEGIN UPDATE used SET bytes = bytes - old.bytes; INSERT INTO released VALUES (old.digest); END;)");
}

bool ArrayLedger::is_used(const std::string& digest) const {
  return database_.integer("SELECT 1 FROM array_uses WHERE digest = ? LIMIT 1", {digest}) != 0;
}

std::vector<std::string> ArrayLedger::users_of(const std::string& digest, int most) const {
  std::vector<std::string> ids;
  database_.run("SELECT DISTINCT job_id FROM array_uses WHERE digest = ? LIMIT ?", {digest, most},
                [&](const Database::Row& row) { ids.push_back(row.bytes(0)); });
  return ids;
}

std::int64_t ArrayLedger::used_bytes() const { return database_.integer("SELECT bytes FROM used"); }

std::vector<std::string> ArrayLedger::take_released() {
  std::vector<std::string> digests;
  database_.run("DELETE FROM released RETURNING digest", {},
                [&](const Database::Row& row) { digests.push_back(row.bytes(0)); });
  return digests;
}

}  // namespace sim
