#include "server/access/users.h"

#include <set>

#include "kernels/core/text.h"
#include "proto/tls/token.h"

namespace sim {
namespace {

// A certificate is public, so its bytes must never pass as a token.
std::string token_credential(const std::string& hash) { return "token " + hash; }
std::string certificate_credential(const std::string& fingerprint) { return "certificate " + fingerprint; }

}  // namespace

Users::Users(Database& database, std::optional<std::int64_t> default_quota,
             std::optional<tls::Certificate> own_certificate)
    : database_(database), default_quota_(default_quota), own_certificate_(std::move(own_certificate)) {
  database_.run(
      "SELECT name, full_name, admin, coalesce(quota_bytes, -1), token_hash, fingerprint FROM users", {},
      [&](const Database::Row& row) {
        remember({row.bytes(0), row.bytes(1), row.integer(2) != 0,
                  row.integer(3) < 0 ? std::nullopt : std::optional(row.integer(3)), row.bytes(4), row.bytes(5)});
      });
}

Caller Users::with_token(const std::string& token) const {
  const std::string credential = token_credential(tls::hash_token(token));
  const std::scoped_lock lock(mutex_);
  return holder_of(credential, "token");
}

Caller Users::with_certificate(const std::string& pem) const try {
  const tls::Certificate certificate(pem);
  certificate.expect_current();
  const std::scoped_lock lock(mutex_);
  return holder_of(certificate_credential(certificate.fingerprint()), "certificate");
} catch (const Error& error) {
  throw Error(Reason::kUnauthenticated, error.what());
}

void Users::expect_not_revoked(const Caller& caller) const {
  const std::scoped_lock lock(mutex_);
  if (!caller.credential.empty() && !holders_.contains(caller.credential))
    fail(Reason::kUnauthenticated, "the credentials of {} have been revoked", caller.name);
}

Caller Users::as_now(const Caller& caller) const {
  const std::scoped_lock lock(mutex_);
  return caller.credential.empty() ? caller : holder_of(caller.credential, "token or certificate");
}

v1::User Users::get(const std::string& name) const {
  if (name == spec::kLocalUser) {
    v1::User local;
    local.set_name(name);
    local.set_admin(true);
    return local;
  }
  const std::scoped_lock lock(mutex_);
  return describe(record_of(name));
}

bool Users::has(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  return records_.contains(lower_case(name));
}

std::optional<std::int64_t> Users::quota_of(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = records_.find(lower_case(name));
  if (found == records_.end()) return std::nullopt;
  return found->second.quota ? found->second.quota : default_quota_;
}

std::vector<v1::User> Users::list(const std::string& after, std::size_t count) const {
  const std::scoped_lock lock(mutex_);
  std::vector<v1::User> page;
  for (auto entry = records_.upper_bound(lower_case(after)); entry != records_.end() && page.size() < count; ++entry)
    page.push_back(describe(entry->second));
  return page;
}

v1::AddUsersResponse Users::add(const v1::AddUsersRequest& request) {
  if (request.users_size() > spec::kMaxUsersAtOnce) refuse("users: the limit is {} at once", spec::kMaxUsersAtOnce);
  const std::scoped_lock lock(mutex_);
  v1::AddUsersResponse response;
  std::vector<Record> added;
  std::set<std::string> seen;
  for (const v1::UserSettings& settings : request.users()) {
    spec::check_user(settings);
    const std::string key = lower_case(settings.name());
    if (!seen.insert(key).second) refuse("the user {} is given twice", settings.name());
    if (const auto found = records_.find(key); found != records_.end()) {
      if (!request.skip_existing()) fail(Reason::kAlreadyExists, "there is a user {} already", found->second.name);
      response.add_existing(found->second.name);
      continue;
    }
    Record& record = added.emplace_back(Record{settings.name()});
    apply(settings, record);
    if (!record.fingerprint.empty() && !seen.insert(certificate_credential(record.fingerprint)).second)
      refuse("the certificate of {} is given twice", record.name);
    const std::string token = record.fingerprint.empty() ? issue_token(record) : "";
    *response.add_users() = describe(record, token);
  }
  save(added);
  return response;
}

v1::User Users::update(const v1::UserSettings& settings) {
  spec::check_user(settings);
  const std::scoped_lock lock(mutex_);
  Record record = record_of(settings.name());
  apply(settings, record);
  save({record});
  return describe(record);
}

v1::User Users::renew_token(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  Record record = record_of(name);
  const std::string token = issue_token(record);
  save({record});
  return describe(record, token);
}

v1::User Users::revoke(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  Record record = record_of(name);
  record.token_hash.clear();
  record.fingerprint.clear();
  save({record});
  return describe(record);
}

void Users::remove(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  const std::string stored = record_of(name).name;
  database_.transaction([&] { database_.run("DELETE FROM users WHERE name = ?", {stored}); });
  forget(stored);
}

const Users::Record& Users::record_of(const std::string& name) const {
  const auto found = records_.find(lower_case(name));
  if (found == records_.end()) fail(Reason::kNotFound, "there is no user {}; see `simctl user list`", quote(name));
  return found->second;
}

v1::User Users::describe(const Record& record, const std::string& token) const {
  v1::User user;
  user.set_name(record.name);
  user.set_full_name(record.full_name);
  user.set_admin(record.admin);
  if (const auto quota = record.quota ? record.quota : default_quota_) user.set_quota_bytes(*quota);
  user.set_has_token(!record.token_hash.empty());
  user.set_certificate_fingerprint(record.fingerprint);
  user.set_token(token);
  return user;
}

Caller Users::holder_of(const std::string& credential, const char* kind) const {
  const auto found = holders_.find(credential);
  if (found == holders_.end())
    fail(Reason::kUnauthenticated, "the {} is unknown or revoked; ask the server's admin for a new one", kind);
  return {found->second, record_of(found->second).admin, credential};
}

void Users::apply(const v1::UserSettings& settings, Record& record) const {
  if (settings.has_full_name()) record.full_name = settings.full_name();
  if (settings.has_admin()) record.admin = settings.admin();
  if (settings.has_quota_bytes()) record.quota = settings.quota_bytes();
  if (settings.default_quota()) record.quota.reset();
  if (!settings.has_certificate()) return;
  const tls::Certificate certificate(settings.certificate());
  certificate.expect_current();
  record.fingerprint = certificate.fingerprint();
  const auto holder = holders_.find(certificate_credential(record.fingerprint));
  if (holder != holders_.end() && holder->second != record.name)
    fail(Reason::kAlreadyExists, "the certificate is that of the user {}", holder->second);
}

std::string Users::issue_token(Record& record) const {
  std::string token = tls::make_token(own_certificate_);
  record.token_hash = tls::hash_token(token);
  return token;
}

void Users::save(const std::vector<Record>& records) {
  database_.transaction([&] {
    for (const Record& record : records) {
      database_.run("INSERT OR REPLACE INTO users VALUES (?, ?, ?, NULLIF(?, -1), ?, ?)",
                    {record.name, record.full_name, record.admin ? 1 : 0, record.quota.value_or(-1), record.token_hash,
                     record.fingerprint});
    }
  });
  for (const Record& record : records) remember(record);
}

void Users::remember(Record record) {
  forget(record.name);
  if (!record.token_hash.empty()) holders_[token_credential(record.token_hash)] = record.name;
  if (!record.fingerprint.empty()) holders_[certificate_credential(record.fingerprint)] = record.name;
  const std::string key = lower_case(record.name);
  records_.emplace(key, std::move(record));
}

void Users::forget(const std::string& name) {
  if (const auto old = records_.extract(lower_case(name))) {
    holders_.erase(token_credential(old.mapped().token_hash));
    holders_.erase(certificate_credential(old.mapped().fingerprint));
  }
}

std::string bearer_token(const std::string& authorization) {
  constexpr std::string_view kScheme = "bearer ";
  if (lower_case(authorization.substr(0, kScheme.size())) != kScheme)
    fail(Reason::kUnauthenticated, R"("authorization" must be "Bearer " and a token)");
  return trim(authorization.substr(kScheme.size()));
}

}  // namespace sim
