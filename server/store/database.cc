#include "server/store/database.h"

#include <sqlite3.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>

#include "kernels/core/fail.h"

namespace sim {
namespace {

constexpr std::int64_t kFormatVersion = 1;

// The blobs are sim.v1 messages. The other columns repeat what queries need of them.
constexpr std::array kSchema = {
    R"(CREATE TABLE jobs (
         sequence INTEGER PRIMARY KEY AUTOINCREMENT,
         id TEXT NOT NULL UNIQUE,
         owner TEXT NOT NULL,
         request_id TEXT,
         state INTEGER NOT NULL,
         device INTEGER NOT NULL,
         memory_bytes INTEGER NOT NULL,
         job BLOB NOT NULL,
         problem BLOB NOT NULL,
         UNIQUE (owner, request_id)))",
    "CREATE INDEX jobs_by_state ON jobs (state, sequence, device, memory_bytes)",
    R"(CREATE TABLE snapshots (
         job_id TEXT NOT NULL,
         position INTEGER NOT NULL,
         snapshot BLOB NOT NULL,
         PRIMARY KEY (job_id, position)) WITHOUT ROWID)",
    R"(CREATE TABLE reference_origins (
         sequence INTEGER PRIMARY KEY AUTOINCREMENT,
         name TEXT NOT NULL UNIQUE,
         job_id TEXT NOT NULL,
         key TEXT NOT NULL))",
    "CREATE INDEX reference_origins_by_key ON reference_origins (key)"};

// A write-ahead log needs shared memory, which these file systems do not keep coherent.
bool is_on_network(const fs::path& folder) {
  constexpr std::array<std::uint32_t, 11> kMagicNumbers = {
      0x6969,     /* NFS */
      0xff534d42, /* CIFS */
      0xfe534d42, /* SMB2 */
      0x0bd00bd0, /* Lustre */
      0x47504653, /* GPFS */
      0x19830326, /* BeeGFS */
      0x00c36400, /* Ceph */
      0xaad7aaea, /* PanFS */
      0x5346414f, /* AFS */
      0x01021997, /* 9P */
      0x65735546, /* FUSE */
  };
  struct statfs system{};
  if (::statfs(folder.c_str(), &system) != 0) fail_with_errno(folder);
  return std::ranges::count(kMagicNumbers, static_cast<std::uint32_t>(system.f_type)) > 0;
}

int bind_value(sqlite3_stmt* statement, int index, const Database::Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return sqlite3_bind_int64(statement, index, *integer);
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    return sqlite3_bind_text64(statement, index, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  const std::string_view bytes = std::get<Database::Blob>(value).bytes;
  return sqlite3_bind_blob64(statement, index, bytes.data(), bytes.size(), SQLITE_STATIC);
}

}  // namespace

std::int64_t Database::Row::integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string Database::Row::bytes(int column) const {
  const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {start, start + sqlite3_column_bytes(statement_, column)};
}

Database::Database(fs::path path) : path_(std::move(path)), connection_(nullptr, sqlite3_close) {
  sqlite3* connection = nullptr;
  const int status = sqlite3_open(path_.c_str(), &connection);
  connection_.reset(connection);
  check(status);
  check(sqlite3_busy_timeout(connection, 10'000));

  const std::int64_t version = integer("PRAGMA user_version");
  if (version > kFormatVersion) {
    fail(Reason::kWrongState, "{}: its format is version {}, and this simserve reads up to {}; upgrade simserve",
         path_.string(), version, kFormatVersion);
  }
  run(is_on_network(path_.parent_path()) ? "PRAGMA journal_mode = TRUNCATE" : "PRAGMA journal_mode = WAL");
  run("PRAGMA synchronous = FULL");
  if (version > 0) return;
  transaction([&] {
    for (const char* statement : kSchema) run(statement);
    run(fmt::format("PRAGMA user_version = {}", kFormatVersion).c_str());
  });
}

void Database::run(const char* sql, std::initializer_list<Value> values, const std::function<void(const Row&)>& visit) {
  const std::scoped_lock lock(mutex_);
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  for (int index = 0; const Value& value : values) check(bind_value(statement, ++index, value));
  int status = sqlite3_step(statement);
  for (; status == SQLITE_ROW; status = sqlite3_step(statement)) {
    if (visit) visit(Row(statement));
  }
  if (status != SQLITE_DONE) check(status);
}

std::int64_t Database::integer(const char* sql, std::initializer_list<Value> values) {
  std::int64_t result = 0;
  run(sql, values, [&](const Row& row) { result = row.integer(0); });
  return result;
}

void Database::transaction(const std::function<void()>& changes) {
  const std::scoped_lock lock(mutex_);
  run("BEGIN IMMEDIATE");
  try {
    changes();
    run("COMMIT");
  } catch (...) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);  // SQLite may have rolled back already
    throw;
  }
}

void Database::check(int status) const {
  if (status != SQLITE_OK) fail(Reason::kStorageFault, "{}: {}", path_.string(), sqlite3_errmsg(connection_.get()));
}

}  // namespace sim
