#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "kernels/core/stopwatch.h"
#include "server/store/collector.h"
#include "server/store/reference_store.h"

namespace sim {

/// The least that a job stores beside its fields' bytes: its series, and the rest of a field's last block.
constexpr std::int64_t kBytesBesideFields = 8192;

/// Keeps each user's files within their quota. Any thread may use it.
///
/// The files themselves are the record. They are measured only when a running upper bound says that something might
/// not fit, so no crash or removal can leave a wrong count behind.
class Quotas {
  struct Promise {
    std::string digest;
    std::int64_t bytes;

    auto operator<=>(const Promise&) const = default;
  };

  struct Account {
    std::mutex mutex;                   // guards all below
    std::optional<std::int64_t> bound;  // on the files that are not being written
    std::optional<std::uint64_t> exact_until_removal;
    std::list<Promise> promises;
    std::optional<Stopwatch> since_swept;
    bool lacks_room = false;
  };

 public:
  using Limit = std::function<std::optional<std::int64_t>(const std::string& owner)>;

  /// When a user lacks room, their arrays that no job has come to use within `grace` go.
  Quotas(ArrayStores& arrays, Collector& collector, ReferenceStore& references, Limit limit,
         std::chrono::duration<double> grace = std::chrono::minutes(1));

  /// With what is on its way.
  [[nodiscard]] std::int64_t used_bytes(const std::string& owner);
  /// Why so many bytes of `what` do not fit. Empty if they do.
  [[nodiscard]] std::string lack_of_room(const std::string& owner, std::int64_t bytes, const std::string& what);
  /// Throws that as kQuotaExceeded.
  void expect_room(const std::string& owner, std::int64_t bytes, const std::string& what);

  /// Makes what room it can for those who have lacked it since the last call.
  void relieve();

  /// Room for what is written while it lives, with the array's digest if that is known. Throws as expect_room does.
  class Reservation {
   public:
    Reservation(Quotas& quotas, const std::string& owner, std::int64_t bytes, const std::string& what,
                const std::string& digest = "");
    Reservation(const Reservation&) = delete;
    Reservation& operator=(const Reservation&) = delete;
    ~Reservation();

   private:
    Account& account_;
    std::list<Promise>::iterator promise_;
  };

 private:
  [[nodiscard]] Account& account_of(const std::string& owner);
  // These need the account's mutex.
  [[nodiscard]] std::int64_t measure(const std::string& owner, Account& account);
  [[nodiscard]] std::int64_t used_with(const std::string& owner, Account& account, const Promise& wanted);
  [[nodiscard]] std::string lack(const std::string& owner, Account& account, const Promise& wanted,
                                 const std::string& what);
  void sweep(const std::string& owner, Account& account);
  void make_room(const std::string& owner, Account& account, const Promise& wanted, const std::string& what);
  [[nodiscard]] std::int64_t promised(const std::string& owner, const Account& account, const Promise& wanted) const;

  ArrayStores& arrays_;
  Collector& collector_;
  ReferenceStore& references_;
  Limit limit_;
  std::chrono::duration<double> grace_;
  std::mutex mutex_;
  std::map<std::string, Account> accounts_;  // guarded by mutex_
};

}  // namespace sim
