#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/store/database.h"
#include "sim/worker/v1/judging.pb.h"

namespace sim {

using worker::v1::StoredContest;
using worker::v1::StoredEntry;

/// The same for one that the caller may not see.
[[noreturn]] void fail_without_contest(const std::string& name);
[[noreturn]] void fail_without_entry(const std::string& id);

/// Contests, their entries, and the arrays that both use, as rows of the database. Any thread may use it. Names are
/// matched without regard to case, and one that is not there is kNotFound.
class ContestTable {
 public:
  /// Gets an entry's outline and its place in the order, and returns whether to go on.
  using EntryVisitor = std::function<bool(v1::Entry outline, std::int64_t place)>;

  explicit ContestTable(Database& database) : database_(database) {}

  /// Makes reads and changes one transaction. It may call `changes` twice, which must not call the queue.
  void together(const std::function<void()>& changes) { database_.transaction(changes); }

  [[nodiscard]] std::optional<StoredContest> find(const std::string& name) const;
  [[nodiscard]] StoredContest get(const std::string& name) const;
  /// In order.
  [[nodiscard]] std::vector<std::string> names_after(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> taught_by(const std::string& user) const;
  void put(const StoredContest& stored);
  /// With its entries.
  void remove(const std::string& name);

  [[nodiscard]] std::optional<StoredEntry> find_entry(const std::string& id) const;
  [[nodiscard]] StoredEntry get_entry(const std::string& id) const;
  /// Oldest first, from after a place. Without a student, everyone's.
  void for_each_entry(const std::string& contest, const std::string& student, std::int64_t after,
                      const EntryVisitor& visit) const;
  [[nodiscard]] std::vector<std::string> entries_sent_by(const std::string& user) const;
  /// The outlines of the student's entries with the same archive, itself included once it is stored.
  [[nodiscard]] std::vector<v1::Entry> copies_of(const v1::Entry& entry) const;
  /// When the student sent their `count`th last entry that the judge did not fail on, in microseconds; else 0.
  [[nodiscard]] std::int64_t time_of_last(const std::string& contest, const std::string& student, int count) const;
  void put_entry(const StoredEntry& stored);
  void remove_entry(const std::string& id);

 private:
  Database& database_;
};

}  // namespace sim
