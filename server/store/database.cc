#include "server/store/database.h"

#include <sqlite3.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "kernels/core/fail.h"
#include "server/store/format.h"

namespace sim {
namespace {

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

void Database::Row::parse(int column, google::protobuf::MessageLite& message) const {
  if (!message.ParseFromString(bytes(column)))
    fail(Reason::kCorruptData, "the database holds a damaged {}", message.GetTypeName());
}

Database::Database(fs::path path, std::function<bool()> make_room)
    : path_(std::move(path)), make_room_(std::move(make_room)), connection_(nullptr, sqlite3_close) {
  sqlite3* connection = nullptr;
  const int status = sqlite3_open(path_.c_str(), &connection);
  connection_.reset(connection);
  check(status);
  check(sqlite3_busy_timeout(connection, 10'000));

  run(is_on_network(path_.parent_path()) ? "PRAGMA journal_mode = TRUNCATE" : "PRAGMA journal_mode = WAL");
  run_script("PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 8388608");
  upgrade(*this);
}

void Database::run_script(const char* sql) {
  const std::scoped_lock lock(mutex_);
  check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

void Database::run(const char* sql, std::initializer_list<Value> values, const std::function<void(const Row&)>& visit) {
  const std::scoped_lock lock(mutex_);
  Statement owner = take_statement(sql);
  sqlite3_stmt* const statement = owner.get();
  for (int index = 0; const Value& value : values) check(bind_value(statement, ++index, value));
  int status = sqlite3_step(statement);
  for (; status == SQLITE_ROW; status = sqlite3_step(statement)) {
    if (visit) visit(Row(statement));
  }
  if (status != SQLITE_DONE) check(status);
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
  idle_statements_.emplace(sql, std::move(owner));
}

Database::Statement Database::take_statement(const char* sql) {
  if (const auto found = idle_statements_.find(sql); found != idle_statements_.end())
    return std::move(idle_statements_.extract(found).mapped());
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr));
  return {statement, sqlite3_finalize};
}

std::int64_t Database::integer(const char* sql, std::initializer_list<Value> values) {
  std::int64_t result = 0;
  run(sql, values, [&](const Row& row) { result = row.integer(0); });
  return result;
}

std::vector<std::string> Database::texts(const char* sql, std::initializer_list<Value> values) {
  std::vector<std::string> column;
  run(sql, values, [&](const Row& row) { column.push_back(row.bytes(0)); });
  return column;
}

void Database::transaction(const std::function<void()>& changes) {
  const std::scoped_lock lock(mutex_);
  if (sqlite3_get_autocommit(connection_.get()) == 0) {
    changes();
    return;
  }
  try {
    try_transaction(changes);
  } catch (const Error& error) {
    if (error.reason() != Reason::kDiskFull || !make_room_ || !make_room_()) throw;
    try_transaction(changes);
  }
}

void Database::try_transaction(const std::function<void()>& changes) {
  run("BEGIN IMMEDIATE");
  try {
    changes();
    run("COMMIT");
  } catch (...) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);  // SQLite may have rolled back already
    throw;
  }
}

void Database::check(int status) {
  if (status == SQLITE_OK) return;
  const int cause = status == SQLITE_IOERR ? sqlite3_system_errno(connection_.get()) : 0;
  if (status == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT)
    fail(Reason::kDiskFull, "the server's disk is full: {} cannot grow", path_.string());
  if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB) damaged_ = true;
  fail(Reason::kStorageFault, "{}: {}", path_.string(), sqlite3_errmsg(connection_.get()));
}

}  // namespace sim
