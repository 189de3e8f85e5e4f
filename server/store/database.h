#pragma once

#include <google/protobuf/message_lite.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernels/core/file.h"

struct sqlite3;
struct sqlite3_stmt;

namespace sim {

/// The daemon's one SQLite connection. Any thread may use it. A change is on disk when its call returns.
/// Failures are kDiskFull or kStorageFault.
class Database {
 public:
  struct Blob {
    std::string_view bytes;
  };
  using Value = std::variant<std::int64_t, std::string_view, Blob>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

    [[nodiscard]] std::int64_t integer(int column) const;
    /// Text or a blob.
    [[nodiscard]] std::string bytes(int column) const;
    /// Throws kCorruptData unless it parses.
    template <class Message>
    [[nodiscard]] Message message(int column) const {
      Message parsed;
      parse(column, parsed);
      return parsed;
    }

   private:
    void parse(int column, google::protobuf::MessageLite& message) const;

    sqlite3_stmt* statement_;
  };

  /// Brings the file to the present format. On a full disk it calls `make_room`, which returns whether it did.
  explicit Database(fs::path path, std::function<bool()> make_room = {});

  [[nodiscard]] const fs::path& path() const { return path_; }
  /// Whether a statement has met a damaged page.
  [[nodiscard]] bool is_damaged() const { return damaged_; }

  /// Runs several statements.
  void run_script(const char* sql);

  /// Runs one statement with `values` for its question marks, and shows `visit` each row.
  void run(const char* sql, std::initializer_list<Value> values = {},
           const std::function<void(const Row&)>& visit = {});

  /// The first column of the last row, or 0 if there is none.
  [[nodiscard]] std::int64_t integer(const char* sql, std::initializer_list<Value> values = {});

  /// The first column of each row.
  [[nodiscard]] std::vector<std::string> texts(const char* sql, std::initializer_list<Value> values = {});

  /// All that `changes` runs takes effect, or none of it. It is run again once room has been made.
  /// Within another transaction, it is part of that one.
  void transaction(const std::function<void()>& changes);

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  [[nodiscard]] Statement take_statement(const char* sql);
  void try_transaction(const std::function<void()>& changes);
  void check(int status);

  fs::path path_;
  std::function<bool()> make_room_;
  std::atomic<bool> damaged_ = false;
  std::recursive_mutex mutex_;  // guards all below
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, Statement, std::less<>>
      idle_statements_;  // by their text, as preparing costs more than running
};

}  // namespace sim
