#include "server/store/quotas.h"

#include <set>

#include "kernels/core/digest.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim {

Quotas::Quotas(ArrayStores& arrays, Collector& collector, ReferenceStore& references, Limit limit,
               std::chrono::duration<double> grace)
    : arrays_(arrays), collector_(collector), references_(references), limit_(std::move(limit)), grace_(grace) {}

std::int64_t Quotas::used_bytes(const std::string& owner) {
  Account& account = account_of(owner);
  const std::scoped_lock lock(account.mutex);
  return used_with(owner, account, {"", 0});
}

std::string Quotas::lack_of_room(const std::string& owner, std::int64_t bytes, const std::string& what) {
  Account& account = account_of(owner);
  const std::scoped_lock lock(account.mutex);
  return lack(owner, account, {"", bytes}, what);
}

void Quotas::expect_room(const std::string& owner, std::int64_t bytes, const std::string& what) {
  Account& account = account_of(owner);
  const std::scoped_lock lock(account.mutex);
  make_room(owner, account, {"", bytes}, what);
}

void Quotas::relieve() {
  for (const ArrayStore* store : arrays_.all()) {
    Account& account = account_of(store->owner());
    const std::scoped_lock lock(account.mutex);
    if (std::exchange(account.lacks_room, false)) sweep(store->owner(), account);
  }
}

Quotas::Reservation::Reservation(Quotas& quotas, const std::string& owner, std::int64_t bytes, const std::string& what,
                                 const std::string& digest)
    : account_(quotas.account_of(owner)) {
  if (!digest.empty()) digest_hex(digest);  // which refuses one that would trip up every later count
  const Promise wanted{digest, size_on_disk(bytes)};
  const std::scoped_lock lock(account_.mutex);
  quotas.make_room(owner, account_, wanted, what);
  promise_ = account_.promises.insert(account_.promises.end(), wanted);
}

Quotas::Reservation::~Reservation() {
  const std::scoped_lock lock(account_.mutex);
  if (account_.bound) *account_.bound += promise_->bytes;
  account_.exact_until_removal.reset();
  account_.promises.erase(promise_);
}

Quotas::Account& Quotas::account_of(const std::string& owner) {
  const std::scoped_lock lock(mutex_);
  return accounts_[owner];
}

std::int64_t Quotas::measure(const std::string& owner, Account& account) {
  const ArrayStore& arrays = arrays_.of(owner);
  const std::uint64_t removals = arrays.removals() + references_.removals();
  if (account.bound && account.exact_until_removal == removals) return *account.bound;
  const std::int64_t bytes = arrays.bytes_on_disk() + references_.bytes_on_disk(owner);
  account.bound = bytes;
  account.exact_until_removal = removals;
  return bytes;
}

// An upload may start again, and end, before the server has noticed that the first one's link is dead. So one repeat of
// an array is free.
std::int64_t Quotas::promised(const std::string& owner, const Account& account, const Promise& wanted) const {
  std::map<Promise, int> counts{{wanted, 1}};
  for (const Promise& promise : account.promises) ++counts[promise];
  std::int64_t bytes = 0;
  for (const auto& [array, count] : counts) {
    const std::int64_t stored = array.digest.empty() ? 0 : arrays_.of(owner).stored_bytes(array.digest);
    const bool repeated = !array.digest.empty() && (count > 1 || (stored > 0 && size_on_disk(stored) == array.bytes));
    bytes += array.bytes * (repeated ? count - 1 : count);
  }
  return bytes;
}

// The start of an upload that is on its way is part of what was promised for it.
std::int64_t Quotas::used_with(const std::string& owner, Account& account, const Promise& wanted) {
  std::set<std::string> uploads = {wanted.digest};
  for (const Promise& promise : account.promises) uploads.insert(promise.digest);
  uploads.erase("");
  if (!uploads.empty()) account.exact_until_removal.reset();
  std::int64_t bytes = promised(owner, account, wanted);
  for (const std::string& digest : uploads) bytes -= arrays_.of(owner).received_bytes(digest);
  return bytes + measure(owner, account);
}

std::string Quotas::lack(const std::string& owner, Account& account, const Promise& wanted, const std::string& what) {
  const std::optional<std::int64_t> limit = limit_(owner);
  if (!limit) return "";
  if (account.bound && *account.bound + promised(owner, account, wanted) <= *limit) return "";
  const std::int64_t used = used_with(owner, account, wanted) - wanted.bytes;
  if (used + wanted.bytes <= *limit) return "";
  account.lacks_room = true;
  return fmt::format(
      "{} would take {}, and {} has {} left of a quota of {}; delete jobs or references, or ask an admin", what,
      format_size(wanted.bytes), owner, format_size(std::max<std::int64_t>(*limit - used, 0)), format_size(*limit));
}

void Quotas::sweep(const std::string& owner, Account& account) {
  if (account.since_swept && account.since_swept->seconds() < grace_.count() / 4) return;
  collector_.sweep(arrays_.of(owner), grace_);
  account.since_swept.emplace();
}

void Quotas::make_room(const std::string& owner, Account& account, const Promise& wanted, const std::string& what) {
  if (lack(owner, account, wanted, what).empty()) return;
  sweep(owner, account);
  if (const std::string cause = lack(owner, account, wanted, what); !cause.empty())
    throw Error(Reason::kQuotaExceeded, cause);
}

}  // namespace sim
