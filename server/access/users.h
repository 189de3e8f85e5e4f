#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "proto/tls/certificate.h"
#include "server/access/caller.h"
#include "server/store/database.h"

namespace sim {

/// The server's users and the hashes of their credentials. Any thread may use it. A change is on disk before the call
/// returns. An unknown name is kNotFound. The messages that it returns have no stored_bytes.
class Users {
 public:
  /// Tokens name `own_certificate`.
  Users(Database& database, std::optional<std::int64_t> default_quota, std::optional<tls::Certificate> own_certificate);

  /// These four throw kUnauthenticated.
  [[nodiscard]] Caller with_token(const std::string& token) const;
  [[nodiscard]] Caller with_certificate(const std::string& pem) const;
  void expect_not_revoked(const Caller& caller) const;
  /// An earlier caller, with the rights that they have now.
  [[nodiscard]] Caller as_now(const Caller& caller) const;

  /// Of the local user too.
  [[nodiscard]] v1::User get(const std::string& name) const;
  [[nodiscard]] bool has(const std::string& name) const;
  /// None for a name that is not a user's.
  [[nodiscard]] std::optional<std::int64_t> quota_of(const std::string& name) const;
  /// Up to `count` of those whose name follows `after`, by name.
  [[nodiscard]] std::vector<v1::User> list(const std::string& after, std::size_t count) const;

  v1::AddUsersResponse add(const v1::AddUsersRequest& request);
  v1::User update(const v1::UserSettings& settings);
  v1::User renew_token(const std::string& name);
  v1::User revoke(const std::string& name);
  void remove(const std::string& name);

 private:
  struct Record {
    std::string name;
    std::string full_name{};
    bool admin = false;
    std::optional<std::int64_t> quota{};
    std::string token_hash{};
    std::string fingerprint{};
  };

  // These need mutex_.
  [[nodiscard]] const Record& record_of(const std::string& name) const;
  [[nodiscard]] v1::User describe(const Record& record, const std::string& token = "") const;
  [[nodiscard]] Caller holder_of(const std::string& credential, const char* kind) const;
  void apply(const v1::UserSettings& settings, Record& record) const;
  [[nodiscard]] std::string issue_token(Record& record) const;
  void save(const std::vector<Record>& records);
  void remember(Record record);
  void forget(const std::string& name);

  Database& database_;
  std::optional<std::int64_t> default_quota_;
  std::optional<tls::Certificate> own_certificate_;
  mutable std::mutex mutex_;                    // guards all below
  std::map<std::string, Record> records_;       // by name in lower case, so that no two differ by case alone
  std::map<std::string, std::string> holders_;  // the name for each credential
};

/// From the value of a call's "authorization". Throws kUnauthenticated.
std::string bearer_token(const std::string& authorization);

}  // namespace sim
