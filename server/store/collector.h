#pragma once

#include <atomic>
#include <chrono>
#include <stop_token>
#include <string>

#include "server/store/array_stores.h"
#include "server/store/array_uses.h"

namespace sim {

/// Holds what clients have uploaded or looked for, until they submit it.
constexpr const char* kClientsHolder = "clients";

inline std::string worker_holder(const std::string& worker_id) { return "worker " + worker_id; }

/// Removes the arrays that no job uses. References are copies outside the store, so it never sees them.
/// Any thread may use it.
class Collector {
 public:
  Collector(Database& database, ArrayStores& arrays) : ledger_(database), arrays_(arrays) {}

  [[nodiscard]] const ArrayLedger& ledger() const { return ledger_; }

  /// Those that have lost their last use.
  void collect_released();
  /// Also those that the holder has brought and no job has come to use.
  void collect_after(const std::string& holder);
  /// An array that a client has brought, and has no more use for.
  void collect_from_client(ArrayStore& store, const std::string& digest);
  /// All that have lain unused for `age`, and uploads that were broken off so long ago. Returns how many.
  int sweep(std::chrono::duration<double> age, const std::stop_token& stop = {});
  int sweep(ArrayStore& store, std::chrono::duration<double> age, const std::stop_token& stop = {});

  /// Keeps arrays for as long as it lives.
  class Hold {
   public:
    Hold(Collector& collector, ArrayStore& arrays);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() { arrays_.let_go(name_); }

    void add(const std::string& digest) { arrays_.hold(name_, digest); }

   private:
    ArrayStore& arrays_;
    std::string name_;
  };

 private:
  bool collect(ArrayStore& store, const std::string& digest);

  ArrayLedger ledger_;
  ArrayStores& arrays_;
  std::atomic<std::uint64_t> holds_ = 0;
};

}  // namespace sim
